import './no-eval.ts';

export { fromTrae } from '@tarn/core/trae';
