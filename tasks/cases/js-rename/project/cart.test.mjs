import assert from 'node:assert';
import { cartTotal } from './cart.mjs';
import { receipt } from './receipt.mjs';

assert.equal(cartTotal([2, 3]), 5);
assert.equal(receipt([4, 4]), 'Total: 8');
console.log('ok');
