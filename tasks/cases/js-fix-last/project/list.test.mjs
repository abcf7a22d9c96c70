import assert from 'node:assert';
import { first, last } from './list.mjs';

assert.equal(first([4, 5, 6]), 4);
assert.equal(last([4, 5, 6]), 6);
assert.equal(last(['a']), 'a');
console.log('ok');
