import { megabytes } from '../../base/wording.ts';

/** The most that a server may send in one answer. */
export const MESSAGE_LIMIT = 32 * 2 ** 20;
export const TOO_LARGE = `it sent more than ${megabytes(MESSAGE_LIMIT)} in one answer`;
