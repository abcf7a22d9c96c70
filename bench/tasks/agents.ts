// How each agent is pointed at the model, with its own prompt and tools, and with nobody there to ask.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { FAKE_KEY, type Files } from '@tarn/testkit';
import { PI_ENV, piFiles } from '../peers/agents.ts';
import { FOLDER, install, installedVersion } from '../peers/isolation.ts';
import { MODEL_URL } from './jail.ts';

export interface Launch {
  command: string[];
  env?: Record<string, string>;
  /** Paths are from the home folder. */
  files?: Files;
}

export interface Agent {
  program: Program;
  launch(model: string, prompt: string): Launch;
}

interface Program {
  /** Gives the version. */
  install(): string;
}

const fromNpm = (name: string): Program => ({
  install() {
    install([name]);
    return installedVersion(name);
  },
});

const TARN = fromNpm('tarn');

const MINI_BIN = `${FOLDER}/mini/bin`;
const MINI: Program = {
  install() {
    if (!existsSync(`${MINI_BIN}/mini`)) {
      console.error(`Installing mini in ${FOLDER}`);
      // The system's Python, since no other is in sight of a run.
      execFileSync('/usr/bin/python3', ['-m', 'venv', `${FOLDER}/mini`]);
      execFileSync(`${MINI_BIN}/pip`, ['install', '--quiet', 'mini-swe-agent']);
    }
    const printVersion = 'from importlib.metadata import version; print(version("mini-swe-agent"))';
    return execFileSync(`${MINI_BIN}/python`, ['-c', printVersion], { encoding: 'utf8' }).trim();
  },
};

const tarn = (...flags: string[]): Agent => ({
  program: TARN,
  launch: (model, prompt) => ({
    command: [
      `${FOLDER}/tarn/node_modules/.bin/tarn`,
      '--provider',
      'llamacpp',
      '--model',
      model,
      ...flags,
      '-p',
      prompt,
    ],
    env: { LLAMACPP_BASE_URL: MODEL_URL },
  }),
});

const mini: Agent = {
  program: MINI,
  launch: (model, prompt) => ({
    command: [`${MINI_BIN}/mini`, '--yolo', '--exit-immediately', '--model', `openai/${model}`, '--task', prompt],
    env: {
      OPENAI_API_BASE: MODEL_URL,
      OPENAI_API_KEY: FAKE_KEY,
      MSWEA_CONFIGURED: 'true',
      MSWEA_COST_TRACKING: 'ignore_errors',
      LITELLM_LOCAL_MODEL_COST_MAP: 'True',
    },
  }),
};

export const AGENTS: Record<string, Agent> = {
  tarn: tarn(),
  'tarn-react': tarn('--tool-format', 'react'),
  pi: {
    program: fromNpm('pi'),
    launch: (model, prompt) => ({
      command: [`${FOLDER}/pi/node_modules/.bin/pi`, '-p', prompt],
      env: PI_ENV,
      files: piFiles(MODEL_URL, 'openai-completions', { id: model }),
    }),
  },
  mini,
};
