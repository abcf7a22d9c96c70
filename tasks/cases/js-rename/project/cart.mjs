export function calcTotal(prices) {
  return prices.reduce((total, price) => total + price, 0);
}
