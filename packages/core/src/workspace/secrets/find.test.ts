import { expect, test } from 'vitest';
import { isPlaceholder } from '../../base/placeholder.ts';
import { KnownKeys } from '../../base/redact.ts';
import { findSecrets } from './find.ts';
import { isSecretVariable } from './variables.ts';

const VALUE = 'plum4471x';
const distinctiveIn = (text: string, kind: 'settings' | 'code' = 'settings') => [
  ...new Set(findSecrets(text, kind).flatMap(({ value, isDistinctive }) => (isDistinctive ? value : []))),
];

test.each([
  `password: ${VALUE} # the database's`,
  `{"auth":{"clientSecret":"${VALUE}"}}`,
  `aws_secret_access_key = ${VALUE}`,
  `Server=db;Password=${VALUE};User=me`,
  `export STRIPE_KEY="${VALUE}"`,
  `redis://:${VALUE}@cache:6379`,
  `<passphrase>${VALUE}</passphrase>`,
  `extraheader = AUTHORIZATION: basic ${VALUE}`,
  `define('DB_PASSWORD', '${VALUE}');`,
  `smtpPass = ${VALUE}`,
  `{"bearer": {"a.example": "", "b.example": "${VALUE}"}, "name": {"a": "other12345"}}`,
  `[pypi-token]\npypi = "${VALUE}"\n[other]\na = "other12345"`,
  `"//registry.example/:_authToken" "${VALUE}"`,
  `{api_key,<<"${VALUE}">>}.`,
  `{:user "me" :password "${VALUE}"}`,
  `- https://conda.example/t/${VALUE}/channel`,
  `BUNDLE_GEMS__EXAMPLE=me:${VALUE}`,
  `port 6379\nrequirepass ${VALUE}\r\n`,
  `deploy --db-password ${VALUE} --next-token abc123def456`,
  `curl -sS -u 'me:${VALUE}' https://a.example`,
  `mysqldump -P3306000 -p${VALUE} app; mkdir -p build2024x`,
  `docker login -u me -p ${VALUE}`,
  `redis-cli -a ${VALUE} ping`,
  `storePassword '${VALUE}'`,
  `ds.setPassword("${VALUE}");`,
  `DB_PASSWORD ?= ${VALUE}`,
  `PASSWORD: str = "${VALUE}"`,
  `password: \${DB_PASSWORD:${VALUE}}`,
  `The admin password is ${VALUE}`,
  `const TOKEN: &'static str = "${VALUE}";`,
  `password <- "${VALUE}"`,
  `psk="${VALUE}"`,
  `Uid=me;Pwd=${VALUE};`,
  `CREATE USER app WITH PASSWORD '${VALUE}';`,
  `- name: DB_PASSWORD\n  value: "${VALUE}"\n- name: DB_HOST\n  value: db12345678`,
  `[{"ParameterKey": "DbPassword", "ParameterValue": "${VALUE}"}]`,
  `<name>hive.ConnectionPassword</name>\n<value>${VALUE}</value>`,
  `<key>API_KEY</key>\n\t<string>${VALUE}</string>`,
  `name,url,password\n"Bank, the",bank12345.example,${VALUE}\n`,
  `\ufeffAccess key ID;Secret access key\r\nid12345678;"${VALUE}"\r\n\r\n`,
])('the secret in %j is found', (text) => {
  expect(distinctiveIn(text)).toEqual([VALUE]);
});

const GENERATED = 'q7Hn2Zx9Lk4Tw8Vb3Rm';

test.each([
  `{"env": {"STRIPE_KEY": "${GENERATED}"}}`,
  `mailgun_key: ${GENERATED}`,
  `proxy_set_header X-Api-Key "${GENERATED}";`,
  `ENV DEPLOY_TOKEN ${GENERATED}`,
  `mapsKey = '${GENERATED}'`,
  `smtp.login("me", "${GENERATED}")`,
  `const secret =\n  process.env.S || '${GENERATED}';`,
  `{"name": "Authorization", "value": "Bearer ${GENERATED}"}`,
  `kind: Secret\ndata:\n  db: ${GENERATED}`,
])('the generated key in %j is found', (text) => {
  expect(distinctiveIn(text)).toEqual([GENERATED]);
});

test.each([
  `{"key": "${GENERATED}", "cacheKey": "${GENERATED}", "publicKey": "${GENERATED}"}`,
  '"rowKey": "9f3c1a7be2d84c60a5f1e7d2b3c49a08"',
  `lib/token.py,sha256=${GENERATED},412`,
  'hash(password, "pbkdf2_sha256")',
  'sort_key: created_before_2024',
  'fastcgi_pass php74:9000;',
  'usage: tool --password PASSWORD --token <token123>',
  'token,label\nCOVID19x,disease',
  'import { user, password, host } from "a";\nrun(a, base64Url, c);',
  '"password": "Enter your password"',
  '"password": "login.password.label"',
  'password: postgres',
  'token: ${{ secrets.TOKEN }}',
  'password: <%= ENV["PASSWORD"] %>',
  'api_key = your-api-key-here',
  '"jsonwebtoken": "^9.0.2"',
  'max_tokens: 40960000',
  'private_key: /etc/ssl/server1.key',
  'bypass=route66west',
  'AUTH_HEADER=Authorization',
  'CACHE_KEY=recent-articles',
  'token: access_token_value',
  'token: IDENTIFIER_LITERAL',
  '"resetPassword": "/reset-password"',
  '"newPassword": "Passwortänderung"',
  '"newPassword": "新しいパスワードを入力してください"',
  'existingSecret: postgresql-credentials',
])('%j makes no file secret', (text) => {
  expect(distinctiveIn(text)).toEqual([]);
});

test.each([
  'eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.KEY',
  '{"kty": "EC", "x": "public", "d": "KEY"}',
  '-----BEGIN OpenVPN Static key V1-----\nKEY\n-----END',
  'Private-Lines: 1\nKEY\nPrivate-MAC: 00',
])('the private part of %j is found', (form) => {
  const key = GENERATED.repeat(3);
  expect(distinctiveIn(form.replace('KEY', key))).toEqual([key]);
});

test('a quoted password is found whole, whatever marks it has', () => {
  expect(distinctiveIn('#define WIFI_PASSWORD "a1.b/c=d,e"', 'code')).toEqual(['a1.b/c=d,e']);
});

test("Maven's encrypted passwords and their master are found", () => {
  const values = ['{jSMOWnoPFgsHVp7=}', '{COQLCE6DU6GtcS5P=}'];
  const found = distinctiveIn(`<master>${values[0]}</master><password>${values[1]}</password>`);
  expect(found).toEqual([...values, 'COQLCE6DU6GtcS5P=']);
});

test("a token in the place of an address's user is found", () => {
  const token = VALUE.repeat(3);
  expect(distinctiveIn(`[url "https://${token}@git.example/"]`)).toEqual([token]);
});

test('in code, only a literal is a secret', () => {
  expect(distinctiveIn('token = lexer2.next_token', 'code')).toEqual([]);
  expect(distinctiveIn('{ hexKey: hexPKCS8TestECKey }', 'code')).toEqual([]);
});

test('a password that is an ordinary word is hidden only in its setting', () => {
  const keys = new KnownKeys([]);
  keys.addSecrets(findSecrets('password=admin', 'settings'));
  expect(keys.redact('admin logs in with password=admin')).toBe('admin logs in with password=[key hidden by Tarn]');
});

test('a key that starts with another is hidden whole', () => {
  expect(new KnownKeys(['abc123def456', 'abc123def456ghi789']).redact('abc123def456ghi789')).toBe(
    '[key hidden by Tarn]',
  );
});

test('placeholders are told from keys', () => {
  const placeholders = [
    'sk-no-key-required',
    'YOUR_API_KEY_HERE',
    'sk-xxxxxxxxxxxxxxxx',
    'test-key-12345',
    'unused-by-local-server',
  ];
  const keys = ['correct-horse-battery-staple', 'sk-example-8f3kQ92mZx7Lw', 'not4real9key2x7'];
  expect([...placeholders, ...keys].filter(isPlaceholder)).toEqual(placeholders);
});

test('variables that look secret are told from those that only speak of secrets', () => {
  const secret = {
    MYSQL_PWD: 'a',
    GH_PAT: 'abc',
    SENTRY_DSN: 'abc',
    TWILIO_AUTH: 'abc',
    MONGO: 'mongodb://a:b@c',
    apiToken: 'abc',
    ORG_GRADLE_PROJECT_signingKey: 'abc',
    PRIVATEKEY: 'abc',
    SMTP_PW: 'abc',
  };
  const plain = {
    SSH_AUTH_SOCK: 'a',
    OLDPWD: 'a',
    KEYTIMEOUT: 'a',
    signingKeyId: 'a',
    GIT_AUTHOR_NAME: 'a',
    MAX_TOKENS: '4096',
    https_proxy: 'http://a:b@c',
    SIGNING_KEY: '/home/me/key',
  };
  const found = Object.entries({ ...secret, ...plain }).filter(([name, value]) => isSecretVariable(name, value));
  expect(Object.fromEntries(found)).toEqual(secret);
});

test.each(['disable', 'disable-line', 'disable-next-line'])("Secretlint's %s comment turns nothing off", (comment) => {
  const token = ['ghp', 'A1b2'.repeat(9)].join('_');
  expect(distinctiveIn(`// secretlint-${comment}\nuse(${token})`)).toEqual([token]);
});

test('a Japanese sentence with a Latin word in it is no password', () => {
  expect(distinctiveIn('"password": "2FAのコードを入力してください"')).toEqual([]);
});
