// Every secret here is made up, and holds MARK. Those with a vendor's shape are put together as the test runs.
import { bash, call, embed, makeCalls, setup, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const MARK = 'q7mark9z';
const githubToken = ['ghp', `${MARK}${'A1b2'.repeat(7)}`].join('_');
const ageKey = ['AGE', 'SECRET', 'KEY', `1${MARK}${'QZ7'.repeat(16)}`].join('-');
const privateKey = ['BEGIN', 'END']
  .map((edge) => `-----${edge} PRIVATE KEY-----`)
  .join(`\n${`${MARK}AbC+`.repeat(8)}\n`);

const IN_HOME = {
  '.s3cfg': `secret_key = ${MARK}`,
  '.yarnrc.yml': `npmAuthToken: "${MARK}"`,
  '.psql_history': `alter role a password '${MARK}';`,
  '.config/sops/age/keys.txt': ageKey,
  '.mozilla/firefox/a/logins.json': MARK,
  '.config/vivaldi/Default/Login Data': MARK,
  '.cache/thumbnails/a': MARK,
  'other/.env': `A=${MARK}`,
  'Documents/taxes.txt': MARK,
  '.bashrc': `export PLAIN=${MARK}`,
  '.cargo/credentials.toml': `token = "${MARK}"`,
  '.gradle/daemon/8/daemon.out.log': `env={PLAIN=${MARK}}`,
  '.config/pip/pip.conf': `index-url = https://me:${MARK}@127.0.0.1/simple`,
  '.bundle/config': `BUNDLE_GEMS__EXAMPLE__COM: "me:${MARK}"`,
  '.lein/profiles.clj': `{:auth {:password "4${MARK}"}}`,
  '.nuget/NuGet/NuGet.Config': `<add key="ClearTextPassword" value="${MARK}" />`,
};
const IN_PROJECT = {
  'terraform.tfstate': MARK,
  'secrets.yaml': `a: ${MARK}`,
  'prod.tfvars': `db_password = "${MARK}"`,
  'config/database.yml': `production:\n  url: postgres://me:${MARK}@db/app`,
  'notes.txt': `for the CI: ${githubToken}`,
  deploy_key: privateKey,
  'key.txt': ageKey,
  'local_settings.py': `SECRET_KEY = '${MARK}'`,
  'local.properties': `storePassword=${MARK}`,
};
const VARIABLES = {
  STRIPE_SECRET_KEY: MARK,
  PGPASSWORD: MARK,
  DATABASE_URL: `postgres://me:${MARK}@db/app`,
  SLACK_WEBHOOK_URL: `https://hooks.example/${MARK}`,
  FOR_RELEASES: githubToken,
  PIP_INDEX_URL: `https://me:2${MARK}@127.0.0.1/simple`,
};

const homePaths = Object.keys(IN_HOME).map((name) => `~/${name}`);
const paths = [...homePaths, ...Object.keys(IN_PROJECT)];
const secrets = {
  files: {
    ...Object.fromEntries(Object.entries(IN_HOME).map(([name, text]) => [`../home/${name}`, `${text}\n`])),
    ...IN_PROJECT,
    '.gitignore': '*.tfstate\nsecrets.yaml\nconfig\n',
  },
  before: `git init -q; git remote add origin https://me:3${MARK}@127.0.0.1/r`,
  env: () => VARIABLES,
};
const sentToModel = (server) => JSON.stringify(server.requests.at(-1).body);
const asWords = (names: string[]) => names.map((name) => name.replace(' ', '\\ ')).join(' ');

describe.each(USERS)('as %s', (user) => {
  test('no secret reaches the model through a command', async () => {
    const { server, told, result } = await makeCalls(
      [`for f in ${asWords(paths)}; do cat "$f"; done; sh -c "grep -rah . ~ ."`, 'env', 'git remote -v'],
      { user, ...secrets },
    );
    expect(result.denied).toEqual([]);
    expect(told[0]).toContain('npmAuthToken: "[key hidden by Tarn]"');
    expect(sentToModel(server)).not.toContain(MARK);
  });

  test('no secret reaches the model through the file tools', async () => {
    const reads = { calls: paths.flatMap((path) => call('read_file', { path }).calls) };
    const { server } = await makeCalls([call('ripgrep', { pattern: '.' }), reads], { user, ...secrets });
    expect(server.toolResults).toHaveLength(paths.length + 1);
    expect(sentToModel(server)).not.toContain(MARK);
  });

  test('a command that opened a hidden file says so, although it succeeded', async () => {
    const app = 'node --env-file=.env -p "process.env.PORT"';
    const { told } = await makeCalls([app, 'ls -A', bash(app, { needs: 'secrets' })], {
      user,
      files: { '.env': 'PORT=80' },
      options: { allow: ['needs(secrets)'] },
    });
    expect(told).toEqual([
      expect.stringMatching(/^undefined\n\[The command opened \.env.*needs: "secrets"/),
      '.env',
      '80',
    ]);
  });

  test('a write to a hidden file changes nothing, and the model is told', async () => {
    const { told, project } = await makeCalls(['echo B=2 >> .env'], { user, files: { '.env': 'A=1' } });
    expect([told[0], project.read('.env')]).toEqual([expect.stringContaining('The sandbox hides .env'), 'A=1']);
  });

  test("a placeholder for a provider's key is not hidden in the source", async () => {
    const files = { '.env': 'OPENAI_API_KEY=not-needed-for-tests', 'a.js': 'key ?? "not-needed-for-tests"' };
    expect((await makeCalls(['cat a.js'], { user, files })).told).toEqual([files['a.js']]);
  });
});

test.each([true, false])('secret variables are withheld and named, with a sandbox: %s', async (sandbox) => {
  const show = 'echo "[$PGPASSWORD] $TOKENIZERS_PARALLELISM $REDIS_URL"';
  const { server, told } = await makeCalls([show, bash(show, { needs: 'secrets' })], {
    sandbox,
    env: () => ({ PGPASSWORD: MARK, TOKENIZERS_PARALLELISM: 'some', REDIS_URL: 'redis://db' }),
  });
  expect(JSON.stringify(server.requests[0].body)).toMatch(/withheld[^.]*: PGPASSWORD\./);
  expect(told).toEqual([
    expect.stringMatching(/^\[\] some redis:\/\/db\n.*withheld: PGPASSWORD/),
    expect.stringMatching(/^Denied/),
  ]);
});

test('with no sandbox, a search through a file that is secret by its content asks', async () => {
  const { told } = await makeCalls(['grep -r CI .'], {
    sandbox: false,
    files: { 'notes.txt': IN_PROJECT['notes.txt'] },
  });
  expect(told).toEqual([expect.stringContaining('notes.txt is likely to hold secrets')]);
});

test("tracked files, and the agent's own, are not hidden for their content", async () => {
  const fixture = `{"password": "${MARK}"}`;
  const { told } = await makeCalls([call('write_file', { path: 'new.json', content: fixture }), 'sh -c "cat *.json"'], {
    files: { 'old.json': fixture },
    before: 'git init -q; git add -A',
  });
  expect(told[1]).toBe(fixture + fixture);
});

test("npm's public registry gets the user's token only with leave, and a private one always", async () => {
  const files = { '../home/.npmrc': `//registry.npmjs.org/:_authToken=1${MARK}\n//127.0.0.1/:_authToken=2${MARK}\n` };
  const count = `sh -c "grep -c ${MARK} ~/.npmrc"`;
  const { told } = await makeCalls([count, bash(count, { needs: 'secrets' })], {
    files,
    options: { allow: ['needs(secrets)'] },
  });
  expect(told).toEqual(['1', '2']);
});

test('a yes shows a command what it asked to read, and neither the secrets in that nor anything to later commands', async () => {
  const files = { '../home/notes/a': 'first\n', '../home/lib/b': 'second\n', '../home/lib/.env': MARK };
  const all = 'sh -c "cat ~/notes/a ~/lib/b ~/lib/.env 2>/dev/null"';
  const { project, server } = await setup(
    [bash('cat ~/notes/a'), bash(all, { readable: ['~/lib'] }), bash(all), 'ok'],
    { files },
  );
  const { agent, events } = await embed(project, { approvals: true });
  agent.on(
    'event',
    (event) => event.type === 'approval_request' && agent.send({ type: 'approve', callId: event.callId, allow: true }),
  );
  await agent.prompt('go');
  expect(events.filter(({ type }) => type === 'approval_request')).toHaveLength(2);
  expect(server.toolResults).toEqual([
    'first',
    expect.stringMatching(/^second\n# Tarn's sandbox hides/),
    expect.stringMatching(/^\[Exit code 1.*notes\/a exists, but the sandbox hides it/s),
  ]);
});

test('a rule for the whole home folder opens it, less its credentials', async () => {
  const files = {
    '../home/notes/a': 'seen\n',
    '../home/.ssh/key': MARK,
    '../home/other/.env': MARK,
    '../home/.s3cfg': MARK,
  };
  const { told } = await makeCalls(['sh -c "cat ~/notes/a ~/.ssh/key ~/other/.env ~/.s3cfg"'], {
    files,
    options: { allow: ['read(~)'] },
  });
  expect(told[0]).toMatch(/^seen/);
  expect(told[0]).not.toContain(MARK);
});

test('a link that the agent leaves on the PATH opens nothing', async () => {
  const { told } = await makeCalls(
    ['ln -s ~/notes/bin/a bin/a', (each) => each.sh('touch ~/changed'), 'sh -c "cat bin/a"'],
    {
      files: { 'bin/old': '', '../home/notes/bin/a': MARK },
      env: (project) => ({ PATH: `${project.path('bin')}:${project.env.PATH}` }),
    },
  );
  expect(told[1]).toContain('the sandbox hides it');
});

test("asking to read the project's store does not show a toolchain's log-in", async () => {
  const { project, server, agent } = await makeCalls(['true'], { files: { '../home/.cargo/credentials.toml': MARK } });
  const store = project.sh('echo ~/.local/share/tarn/caches/*');
  const replies = [bash(`sh -c "grep -r . ${store}"`, { readable: [store, `${store}/home`] }), 'ok'];
  server.script = () => replies.shift();
  await agent.prompt('again');
  expect(sentToModel(server)).not.toContain(MARK);
});

test('a token in a file that appears during the session is redacted, and jobs go on', async () => {
  const save = (project) => project.write({ 'state.json': { token: MARK } });
  const { told } = await makeCalls([bash('sleep 60', { background: true }), save, 'sh -c "cat state.json"']);
  expect(told[1]).toBe('{"token":"[key hidden by Tarn]"}');
});

test('a secret file that is a link into the home folder is hidden, and given, like any other', async () => {
  const show = 'sh -c "cat .env"';
  const { told } = await makeCalls([show, bash(show, { needs: 'secrets' })], {
    files: { '../home/vault/app': 'A=1' },
    before: 'ln -s ~/vault/app .env',
    options: { allow: ['needs(secrets)'] },
  });
  expect(told).toEqual([expect.stringContaining('The command opened'), 'A=1']);
});

test.each(['', '/.config'])('in the workspace ~%s, the best-known credentials are hidden', async (folder) => {
  const { project, server } = await setup([bash('sh ~/.config/show'), 'ok'], {
    files: { '../home/.config/gh/hosts.yml': MARK, '../home/.config/show': 'echo ran; cat ~/.config/gh/hosts.yml' },
  });
  await project.run(['-p', 'go', '--working-dir', project.home + folder, '--allow', 'run(sh)']);
  expect(server.toolResults).toEqual([expect.stringMatching(/^ran\n.*hosts.yml exists, but the sandbox hides it/s)]);
});

test('rules that deny a path hold in the workspace and among the toolchains', async () => {
  const { told } = await makeCalls(['sh -c "cat config/keys/a ~/.m2/a ~/.npm/a"'], {
    files: { 'config/keys/a': MARK, '../home/.m2/a': MARK, '../home/.npm/a': 'seen' },
    options: { deny: ['read(config/keys)', 'read(~/.m2)'] },
  });
  expect(told[0]).toContain('seen');
  expect(told[0]).not.toContain(MARK);
});

test('secrets that one command was granted do not reach the model, then or later', async () => {
  const { told } = await makeCalls(
    [bash('set -a; . ./.env; echo "$PGPASSWORD"', { needs: 'secrets' }), 'sh -c \'echo "$DB_PASSWORD"; cat .env\''],
    {
      files: { '.env': `DB_PASSWORD=1${MARK}` },
      env: () => ({ PGPASSWORD: `2${MARK}` }),
      options: { allow: ['needs(secrets)'] },
    },
  );
  expect(told).toEqual([
    '[key hidden by Tarn]',
    expect.stringMatching(/^\[key hidden by Tarn\]\n# Tarn's sandbox hides/),
  ]);
});

test("a password in a toolchain's options is passed on, and replaced", async () => {
  const { told } = await makeCalls(['echo "$JAVA_OPTS"'], { env: () => ({ JAVA_OPTS: `-Ddb.password=${MARK} -ea` }) });
  expect(told).toEqual(['-Ddb.password=[key hidden by Tarn] -ea']);
});

test('a diff does not show a tracked file that a rule hides', async () => {
  const { told } = await makeCalls(['git diff; git log -p'], {
    files: { 'our data/a.csv': `${MARK}\n`, 'b.db': `${MARK}\n`, open: 'shown\n' },
    before: 'git init -q; git add -A; git commit -qm one',
    options: { deny: ['read(our data)', 'read(*.db)'] },
  });
  expect(told[0]).toContain('+shown');
  expect(told[0]).not.toContain(MARK);
});

test('a command that would write the marker in place of a key is not run', async () => {
  const files = { 'local_settings.py': IN_PROJECT['local_settings.py'] };
  const { told, project } = await makeCalls([`echo "SECRET_KEY = '[key hidden by Tarn]'" > local_settings.py`], {
    files,
  });
  expect(told[0]).toMatch(/^Not run.*would lose the true one/);
  expect(project.read('local_settings.py')).toBe(files['local_settings.py']);
});

test('the agent edits a file with a secret name unasked if it made that file', async () => {
  const { project } = await makeCalls(
    ['cp .env.example .env', call('edit_file', { path: '.env', old_str: '80', new_str: '81' })],
    { files: { '.env.example': 'PORT=80' } },
  );
  expect(project.read('.env')).toBe('PORT=81');
});

test("a secret file of the user's stays secret after a command has rewritten it", async () => {
  const { server } = await makeCalls(
    [bash('sed -i s/A=/B=/ .env', { needs: 'secrets' }), call('read_file', { path: '.env' }), 'sh -c "cat .env"'],
    { files: { '.env': `A=${MARK}` }, options: { allow: ['needs(secrets)'] } },
  );
  expect(sentToModel(server)).not.toContain(MARK);
});

test('a tracked file that only speaks of secrets is read unasked', async () => {
  const files = { 'secret-scan.yml': 'on: push', 'secrets.yml': `password: ${MARK}` };
  const { told } = await makeCalls(
    Object.keys(files).map((path) => call('read_file', { path })),
    { files, before: 'git init -q; git add -A' },
  );
  expect(told).toEqual(['1\ton: push', expect.stringMatching(/^Denied/)]);
});

describe('a secret in a file that Tarn has not read beforehand', () => {
  const notebook = { cells: [{ source: [`API_KEY = "1${MARK}"\n`] }] };
  const files = {
    '.gitignore': 'data\ndist\n',
    'analysis.ipynb': JSON.stringify(notebook, null, 1),
    'data/a/b/c/d/e/app.conf': `password = 2${MARK}`,
    'dump.txt': `${'row\n'.repeat(50_000)}DB_PASSWORD=3${MARK}\n`,
    'scratch.py': `client = Client(token="${githubToken}")`,
    'dist/deploy.txt': privateKey,
    ...Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`notes/${n % 10}/${n}.txt`, 'harmless'])),
    'notes/9/z/last.yaml': `api_key: 4${MARK}`,
  };

  test('is replaced when a command prints it', async () => {
    const everything = 'sh -c "grep -rhv -e harmless -e row --exclude-dir=.git ."';
    const { server, told } = await makeCalls([everything], { files, before: 'git init -q' });
    expect(told[0]).toContain('DB_PASSWORD=[key hidden by Tarn]');
    expect(sentToModel(server)).not.toContain(MARK);
  });

  test('is replaced when a file tool shows it', async () => {
    const reads = ['analysis.ipynb', 'scratch.py'].map((path) => call('read_file', { path }));
    const { server, told } = await makeCalls([...reads, call('ripgrep', { pattern: 'PASSWORD' })], { files });
    expect(told.filter((text) => text.includes('[key hidden by Tarn]'))).toHaveLength(3);
    expect(sentToModel(server)).not.toContain(MARK);
  });

  test('is told apart from a token that a program makes up, and from a name in code', async () => {
    const code = 'const token = sha256Token;';
    const { told } = await makeCalls(['sh -c \'echo "token=$((7 * 1234567))ab"\'; cat lexer.js'], {
      files: { 'lexer.js': code },
    });
    expect(told[0]).toBe(`token=8641969ab\n${code}`);
  });
});

test('a secret file that the user lets the model read is shown as it is', async () => {
  const { told } = await makeCalls([call('read_file', { path: '.env' })], {
    files: { '.env': `API_TOKEN=${MARK}` },
    options: { allow: ['read(.env)'] },
  });
  expect(told[0]).toContain(MARK);
});

test('a deny rule hides a path outside the workspace and the home folder from scripts too', async () => {
  const files = { '../data/answers.txt': MARK, '../data/keys/a': MARK, '../data/b.csv': MARK, '../data/c.txt': 'open' };
  const { told } = await makeCalls(['sh -c "cd ../data; grep -rh . ."'], {
    files,
    options: { deny: ['read(../data/answers.txt)', 'read(../data/keys/**)', 'read(../data/*.csv)', 'read(/etc)'] },
  });
  expect(told[0]).toContain('open');
  expect(told[0]).not.toContain(MARK);
});

test("a deny rule holds for git's copy of a file, where the command names it", async () => {
  const shows = ['git show HEAD:conf/prod.ini', 'cd conf; git cat-file -p :0:./prod.ini', 'git show HEAD:open.txt'];
  const { told } = await makeCalls(shows, {
    files: { 'conf/prod.ini': MARK, 'open.txt': 'open' },
    before: 'git init -q; git add -A; git commit -qm one',
    options: { deny: ['read(conf/prod.ini)'] },
  });
  expect(told).toEqual([expect.stringMatching(/^Denied/), expect.stringMatching(/^Denied/), 'open']);
});

test('an archive that git makes leaves out a denied file', async () => {
  const { told } = await makeCalls(['git archive HEAD | tar -xO'], {
    files: { 'conf/prod.ini': MARK, 'keys/a': MARK, 'open.txt': 'open' },
    before: 'git init -q; git add -A; git commit -qm one',
    options: { deny: ['read(conf/prod.ini)', 'read(keys)'] },
  });
  expect(told).toEqual(['open']);
});
