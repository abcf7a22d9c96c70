import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const NEW_KEY = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';

/** Makes a private authority in `folder`, and its certificate for 127.0.0.1. `authority` is the file to trust. */
export function issueCertificate(folder: string): { tls: { key: Buffer; cert: Buffer }; authority: string } {
  const openssl = (line: string) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'ignore' });
  openssl(`${NEW_KEY} -keyout authority.key -out authority.pem -subj /CN=authority`);
  const extensions = '-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE';
  openssl(`${NEW_KEY} -keyout key -out cert -subj /CN=server -CA authority.pem -CAkey authority.key ${extensions}`);
  const read = (name: string) => readFileSync(join(folder, name));
  return { tls: { key: read('key'), cert: read('cert') }, authority: join(folder, 'authority.pem') };
}
