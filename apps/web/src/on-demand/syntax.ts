export { tokensOf } from '@tarn/core/syntax';
