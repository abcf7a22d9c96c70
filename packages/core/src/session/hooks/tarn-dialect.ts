// A hook of Tarn's own objects by failing, and all that it prints is its message.
import { shellQuote } from '../../base/shell-quote.ts';
import { wildcard } from '../../base/wildcard.ts';
import type { Dialect } from './moment.ts';

export const tarnDialect: Dialect = {
  applies({ tools }, moment) {
    if (!tools || !('call' in moment)) return true;
    return tools.some((pattern) => moment.call.toolNames.some((name) => wildcard(pattern).test(name)));
  },

  input(moment) {
    if (moment.event === 'turn_end') return { answer: moment.answer };
    if (moment.event === 'session_start') return { source: moment.source };
    if (moment.event === 'prompt') return { prompt: moment.prompt };
    const { tool, input, path } = moment.call;
    return { tool, input, path, output: 'output' in moment ? moment.output.text : undefined };
  },

  script({ command }, moment) {
    const { tool = '', path = '' } = 'call' in moment ? moment.call : {};
    return `export TARN_TOOL=${shellQuote(tool)} TARN_PATH=${shellQuote(path)}; eval ${shellQuote(command)}`;
  },

  verdict({ command }, { event }, { passed, output }) {
    if (passed) return event === 'session_start' || event === 'prompt' ? { context: output } : {};
    if (event === 'session_start') return { notice: `The hook ${command} failed. ${output}`.trim() };
    return { objection: output || `${command} failed.` };
  },
};
