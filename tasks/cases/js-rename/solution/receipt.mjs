import { cartTotal } from './cart.mjs';

export function receipt(prices) {
  return `Total: ${cartTotal(prices)}`;
}
