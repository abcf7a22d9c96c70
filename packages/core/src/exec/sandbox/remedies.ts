// The shell commands that give a Linux machine a working bubblewrap.
import { readFileSync } from 'node:fs';
import { shellQuote } from '../../base/shell-quote.ts';

/** What the remedies depend on. */
export interface Machine {
  isRoot: boolean;
  /** The text of a system file, or nothing if it is not there. */
  read(path: string): string;
}

export const thisMachine: Machine = {
  isRoot: process.getuid?.() === 0,
  read(path) {
    try {
      return readFileSync(path, 'utf8');
    } catch {
      return '';
    }
  },
};

/** By the names in /etc/os-release. A derived distribution names its parent there too. */
const INSTALL: Record<string, string[]> = {
  debian: ['apt-get update', 'apt-get install -y bubblewrap'],
  ubuntu: ['apt-get update', 'apt-get install -y bubblewrap'],
  fedora: ['dnf install -y bubblewrap'],
  rhel: ['dnf install -y bubblewrap'],
  arch: ['pacman -S --noconfirm bubblewrap'],
  suse: ['zypper install -y bubblewrap'],
  alpine: ['apk add bubblewrap'],
  void: ['xbps-install -y bubblewrap'],
  gentoo: ['emerge sys-apps/bubblewrap'],
};
const APPARMOR_PROFILE = '/etc/apparmor.d/tarn-bwrap';

const asRoot = ({ isRoot }: Machine, command: string) => (isRoot ? command : `sudo ${command}`);

/** Undefined for a distribution that is not known. */
export function installCommand(machine: Machine): string | undefined {
  const release = machine.read('/etc/os-release');
  const field = (name: string) => new RegExp(`^${name}=["']?([^"'\\n]*)`, 'm').exec(release)?.[1]?.split(' ') ?? [];
  const names = [...field('ID'), ...field('ID_LIKE')];
  if (names.includes('nixos')) return 'nix-env -iA nixos.bubblewrap';
  const known = names.find((name) => Object.hasOwn(INSTALL, name));
  return known && INSTALL[known]?.map((step) => asRoot(machine, step)).join(' && ');
}

export interface Obstacle {
  cause: string;
  fix?: string;
}

/** What keeps an installed bubblewrap from making namespaces, if the system's settings show it. */
export function obstacleTo(bwrap: string, machine: Machine): Obstacle | undefined {
  const setting = (name: string) => machine.read(`/proc/sys/${name.replace('.', '/')}`).trim();
  const turnOn = (name: string, value: number) =>
    `echo ${name}=${value} | ${asRoot(machine, 'tee /etc/sysctl.d/60-user-namespaces.conf')} && ${asRoot(machine, 'sysctl --system')}`;

  if (setting('kernel.apparmor_restrict_unprivileged_userns') === '1' && !machine.isRoot) {
    const profile = `abi <abi/4.0>, profile tarn-bwrap ${JSON.stringify(bwrap)} flags=(unconfined) { userns, }`;
    const write = `echo ${shellQuote(profile)} | ${asRoot(machine, `tee ${APPARMOR_PROFILE}`)}`;
    return {
      cause: 'AppArmor lets a program make user namespaces only if it has a profile',
      fix: `${write} && ${asRoot(machine, `apparmor_parser -r ${APPARMOR_PROFILE}`)}`,
    };
  }
  const cause = 'user namespaces are turned off';
  if (setting('kernel.unprivileged_userns_clone') === '0')
    return { cause, fix: turnOn('kernel.unprivileged_userns_clone', 1) };
  if (setting('user.max_user_namespaces') === '0') return { cause, fix: turnOn('user.max_user_namespaces', 15000) };
  return undefined;
}
