import fc from 'fast-check';
import { expect, test } from 'vitest';
import { calculate } from './calculate.ts';

test.each([
  ['1 + 2 * (3 - 1)', '5'],
  ['0.1 + 0.2', '0.3'],
  ['-2^2', '-4'],
  ['(-2)^2', '4'],
  ['2 ** -1', '0.5'],
  ['2^3^2', '512'],
  ['3 * -2^2 + 1', '-11'],
  ['2^64 + 1', '18446744073709551617'],
  ['factorial(25) / factorial(23)', '600'],
  ['-7 % 3', '2'],
  ['7 ÷ 2 × 2 − 1', '6'],
  ['sqrt (16) + log(8, 2) + ln(e) + cos(π)', '7'],
  ['round(1.005, 2) + round(-2.5) + round(1234, -2)', '1198.01'],
  ['max(1, 2.5, -3) + min(4, 2) + abs(-1) + floor(1.9)', '6.5'],
  ['(-1)^(10^100 + 1)', '-1'],
  ['1.5e3', '1500'],
])('%s is %s', (expression, result) => expect(calculate(expression)).toBe(result));

test.each([
  ['1 / 0', 'Division by zero'],
  ['sqrt(-1)', 'not a real number'],
  ['9^9^9', 'too large'],
  ['10^9999 * 10', 'too large'],
  ['1 / (10^400)', 'too large'],
  ['factorial(1e9)', 'up to 3000'],
  ['1,000 + 1', 'thousands separators'],
  ['2 * (1,000)', 'thousands separators'],
  ['2(3)', 'Write * to multiply'],
  ['sqrt(1, 2)', 'cannot take 2'],
  ['1 +', 'Cannot read'],
  ['1 << 2', 'no operator <<'],
  ['constructor', 'no constant'],
  ['constructor(1)', 'no function'],
  ['process.exit(1)', 'not one arithmetic expression'],
  ['"a" + 1', 'not one arithmetic expression'],
])('%s is refused', (expression, cause) => expect(() => calculate(expression)).toThrow(cause));

test('whole numbers are exact', () => {
  fc.assert(
    fc.property(fc.bigInt(), fc.bigInt(), fc.bigInt(), (a, b, c) => {
      expect(calculate(`${a} - ${b} * (${c} + ${a})`)).toBe(String(a - b * (c + a)));
    }),
    { seed: 1 },
  );
});

test('a large result that is not exact does not look exact', () => {
  expect(calculate('floor(10^20 / 3)')).toBe('3.33333333333333e+19');
});
