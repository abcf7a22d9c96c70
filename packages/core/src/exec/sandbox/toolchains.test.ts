// Small scripts stand for the toolchains. Each does with the home folder what the real one does.
import { existsSync } from 'node:fs';
import { bash, call, embed, makeCalls, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const IDENTITY = { '../home/.gitconfig': '[user]\nname = a\nemail = a@localhost\n' };
const withOnPath = (folder: string) => (project) => ({ PATH: `${project.root}/${folder}:${project.env.PATH}` });

describe.each(USERS)('as %s', (user) => {
  test("a package store holds the user's downloads, and takes new ones privately", async () => {
    const store = '.local/share/pnpm/store';
    const { told, project } = await makeCalls(
      [`cd ~/${store}; echo new > files/b; echo changed >> files/a; rm files/c; cat files/*`],
      { user, files: { [`../home/${store}/files/a`]: 'old\n', [`../home/${store}/files/c`]: 'kept' } },
    );
    expect(told[0]).toMatch(/^old\nchanged\nnew\n/);
    expect(project.sh(`cat ~/${store}/files/*`)).toBe('old\nkept');
  });

  test('a download reaches every sandbox, the file tools and the next session, but no other project', async () => {
    const show = 'sh -c "cat ~/.cargo/registry/new ~/.unknown-tool/new"';
    const download = '(cd; mkdir .unknown-tool; echo 1 > .cargo/registry/new; echo 2 > .unknown-tool/new)';
    const { told, project, server, agent } = await makeCalls(
      [bash(download, { needs: 'network' }), show, call('read_file', { path: '~/.cargo/registry/new' })],
      { user, files: { '../home/.cargo/registry/old': '', '../other/f': '' }, options: { allow: ['needs(network)'] } },
    );
    expect(told.slice(1)).toEqual(['1\n2', '1\t1']);
    await agent.close();

    const later = [];
    for (const cwd of [project.cwd, project.path('../other')]) {
      const replies = [bash(show), 'ok'];
      server.script = () => replies.shift();
      await (await embed(project, { cwd })).agent.prompt('go');
      later.push(server.toolResults[0]);
    }
    expect(later).toEqual(['1\n2', expect.stringMatching(/No such file.*No such file/s)]);
  });

  test('a commit runs a hook that is already installed in the cache, and takes a lock there', async () => {
    const hook = '#!/bin/sh\nset -e; cd ~/.cache/pre-commit; : > .lock; sh repo/hook';
    const { told } = await makeCalls(['git commit -qm one --allow-empty && git log --format=%s'], {
      user,
      files: { ...IDENTITY, hook, '../home/.cache/pre-commit/repo/hook': 'echo checked' },
      before: 'git init -q; install hook .git/hooks/pre-commit',
    });
    expect(told).toEqual(['checked\none']);
  });

  test("a build reads the user's settings, and the model does not get the passwords in them", async () => {
    const files = {
      '../home/.gradle/gradle.properties': 'mine=applies\nrepoPassword=plum-4471-x\n',
      '../home/.m2/settings.xml': '<server><password>pear</password></server>',
    };
    const { told } = await makeCalls(
      [
        '. ~/.gradle/gradle.properties; echo "$mine ${#repoPassword} $repoPassword"',
        'cat ~/.m2/settings.xml',
        call('read_file', { path: '~/.gradle/gradle.properties' }),
      ],
      { user, files },
    );
    expect(told).toEqual([
      'applies 11 [key hidden by Tarn]',
      '<server><password>[key hidden by Tarn]</password></server>',
      '1\tmine=applies\n2\trepoPassword=[key hidden by Tarn]',
    ]);
  });

  test('what the user installs after a command has missed it is there for the next', async () => {
    const install = (project) => project.write({ '../home/.rustup/nightly': 'there' });
    const { told } = await makeCalls(['sh -c "cat ~/.rustup/nightly"', install, 'sh -c "cat ~/.rustup/nightly"'], {
      user,
      files: { '../home/.rustup/stable': '' },
    });
    expect(told).toEqual([expect.stringContaining('No such file'), 'there']);
  });

  test("a function from the user's profile works, and what it sets lasts", async () => {
    const files = {
      '../home/.bashrc':
        'case $- in *i*) ;; *) return ;; esac\necho hello\nNVM_DIR=~/.nvm; . "$NVM_DIR/nvm.sh"; : > ~/ran',
      '../home/.nvm/nvm.sh': 'nvm() { PATH=$NVM_DIR/$2/bin:$PATH; }',
      '../home/.nvm/18/bin/which-node': 'echo 18',
    };
    const { told, project } = await makeCalls(['source ~/.bashrc && nvm use 18', 'which-node'], {
      user,
      files,
      before: 'chmod +x ~/.nvm/18/bin/*',
    });
    expect(told).toEqual(['(no output)', '18']);
    expect(existsSync(`${project.home}/ran`)).toBe(false);
  });

  test('a program on the PATH finds its installation, and the log-in beside it stays hidden', async () => {
    const files = {
      '../home/tools/odd/bin/odd': 'cat "$(dirname "$(readlink -f "$0")")"/../lib/answer',
      '../home/tools/odd/lib/answer': '42',
      '../home/.deployer/bin/other': '',
      '../home/.deployer/session': 'hush',
    };
    const { told } = await makeCalls(['odd', 'sh -c "cat ~/.deployer/session"'], {
      user,
      files,
      before: 'chmod +x ~/tools/odd/bin/odd; ln -s ~/tools/odd/bin/odd ~/.deployer/bin',
      env: withOnPath('home/.deployer/bin'),
    });
    expect(told).toEqual(['42', expect.stringContaining('session exists, but the sandbox hides it')]);
  });

  test('a rule makes an unknown tool work like the others', async () => {
    const { told, project } = await makeCalls(['(cd ~/.cache/odd; echo 2 >> n; cat n)'], {
      user,
      files: { '../home/.cache/odd/n': '1\n' },
      options: { allow: ['read(~/.cache/odd)'] },
    });
    expect([told[0], project.sh('cat ~/.cache/odd/n')]).toEqual([expect.stringMatching(/^1\n2/), '1']);
  });

  test('where layers cannot be mounted, tools get other caches that lead to the same settings', async () => {
    const files = { '../home/.gradle/gradle.properties': 'mine=applies\n', '../refusing/mount': '#!/bin/sh\nexit 32' };
    const { told } = await makeCalls(['cd "$GRADLE_USER_HOME" && mkdir caches && cat gradle.properties'], {
      user,
      files,
      before: 'chmod +x ../refusing/mount',
      env: withOnPath('refusing'),
    });
    expect(told[0]).toMatch(/^mine=applies/);
  });

  test('on a disk that cannot hold a layer, the layer is in memory', async () => {
    const mount = '#!/bin/sh\ncase "$*" in *upperdir=./upper*) exit 32 ;; esac; exec mount "$@"';
    const { told, project } = await makeCalls(['(cd; echo new >> .npm/a; cat .npm/a)'], {
      user,
      files: { '../home/.npm/a': 'old\n', '../refusing/mount': mount },
      before: 'chmod +x ../refusing/mount',
      env: withOnPath('refusing'),
    });
    expect([told[0], project.sh('cat ~/.npm/a')]).toEqual(['old\nnew', 'old']);
  });

  test('a command that locks its home does not stop the next sandbox', async () => {
    const { told } = await makeCalls(['(cd; chmod 000 .cache .)', bash('echo runs', { needs: 'secrets' })], {
      user,
      files: { '../home/.cache/pip/a': '' },
      options: { allow: ['needs(secrets)'] },
    });
    expect(told[1]).toBe('runs');
  });

  test('a link that a command leaves in its home does not redirect a later mount', async () => {
    const addTool = (project) => project.write({ '../home/.config/pip/pip.conf': 'seen' });
    const { told, project } = await makeCalls(
      [
        '(cd; ln -s "/oldroot$OLDPWD/../outside" .cache)',
        (each) => each.sh('mkdir -p ~/.cache/pip'),
        addTool,
        'cat ~/.config/pip/*',
      ],
      { user, before: 'mkdir ../outside' },
    );
    expect([told[1], project.sh('ls ../outside')]).toEqual(['seen', '']);
  });
});

test("the profile's functions work in the mode that has no sandbox", async () => {
  const files = { '../home/.bashrc': 'greet() { echo "hello $1"; }' };
  expect((await makeCalls(['greet you'], { files, options: { mode: 'full' } })).told).toEqual(['hello you']);
});

test('two sessions in one project can both write to a toolchain', async () => {
  const files = { '../home/.npm/old': '' };
  const { project, server } = await makeCalls(['(cd; echo first > .npm/new)'], { files });
  const replies = [bash('(cd; echo second > .npm/new; cat .npm/new)'), 'ok'];
  server.script = () => replies.shift();
  await (await embed(project)).agent.prompt('go');
  expect(server.toolResults).toEqual(['second']);
  expect(project.sh('cat ~/.local/share/tarn/caches/*/layers-*/*/upper/new')).toBe('first\nsecond');
});

test('a cache folder that a variable moves out of the home folder works as in it', async () => {
  const { told, project } = await makeCalls(['cd "$XDG_CACHE_HOME" && mkdir go-build && touch pip/new && ls . pip'], {
    files: { '../cache/pip/old': '', '../cache/browser/a': '' },
    env: ({ root }) => ({ XDG_CACHE_HOME: `${root}/cache` }),
  });
  expect(told[0]).toMatch(/^\.:\ngo-build\npip\ntarn\n\npip:\nnew\nold\n/);
  expect(project.sh('ls ../cache/pip')).toBe('old');
});

test('settings that are links into a folder of dotfiles are read unasked, and the rest of that folder is not', async () => {
  const { told } = await makeCalls(['cat ~/.gitconfig', 'sh -c "cat ~/dotfiles/netrc"'], {
    files: { '../home/dotfiles/gitconfig': '[user]', '../home/dotfiles/netrc': 'hush' },
    before: 'ln -s dotfiles/gitconfig ~/.gitconfig',
  });
  expect(told).toEqual(['[user]', expect.stringContaining('the sandbox hides it')]);
});

test("a skill's script runs, although its folder is in the home folder", async () => {
  const skill = '../home/.agents/skills/greet';
  const files = {
    [`${skill}/SKILL.md`]: '---\nname: greet\ndescription: Greets\n---\n',
    [`${skill}/run.sh`]: 'echo hello',
  };
  expect((await makeCalls(['sh ~/.agents/skills/greet/run.sh'], { files })).told).toEqual(['hello']);
});

test('with no layers, the first failure of a toolchain says that its cache is a new one', async () => {
  const { told } = await makeCalls(['false', 'node -e "process.exit(1)"', 'node -e "process.exit(1)"'], {
    files: { '../home/.npm/a': '', '../refusing/mount': '#!/bin/sh\nexit 32' },
    before: 'chmod +x ../refusing/mount',
    env: withOnPath('refusing'),
  });
  expect(told.map((text) => text.includes('caches of their own'))).toEqual([false, true, false]);
});

test('a toolchain that appears meanwhile does not stop a job', async () => {
  const install = (project) => project.write({ '../home/.cache/pip/a': '' });
  const { told } = await makeCalls([bash('sleep 60', { background: true }), install, 'echo next']);
  expect(told[1]).toBe('next');
});
