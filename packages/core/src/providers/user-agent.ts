import { version } from '../../package.json' with { type: 'json' };

export const USER_AGENT = `Tarn/${version}`;
