export function cartTotal(prices) {
  return prices.reduce((total, price) => total + price, 0);
}
