import assert from 'node:assert';
import { clamp, double } from './numbers.mjs';

assert.equal(double(4), 8);
assert.equal(clamp(5, 1, 9), 5);
assert.equal(clamp(-3, 1, 9), 1);
assert.equal(clamp(12, 1, 9), 9);
console.log('ok');
