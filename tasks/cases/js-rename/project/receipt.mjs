import { calcTotal } from './cart.mjs';

export function receipt(prices) {
  return `Total: ${calcTotal(prices)}`;
}
