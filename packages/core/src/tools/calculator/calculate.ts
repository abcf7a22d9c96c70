import jsep from 'jsep';
import { FUNCTIONS, RELIABLE_DIGITS } from './functions.ts';
import { checked, operate, type Value } from './values.ts';

/** The syntax tree forgets parentheses, so each pair becomes a call of a function with this name. */
const GROUP = '$';
const OPENS_GROUP = /(?<![\w)]\s*)\(/g;
const SPELLINGS: Record<string, string> = { '^': '**', '×': '*', '÷': '/', '−': '-', π: 'pi' };
const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['e', Math.E],
]);

const notArithmetic = () =>
  new Error('That is not one arithmetic expression. Write * to multiply, and no units or thousands separators.');

function evaluateCall({ callee, arguments: given }: jsep.CallExpression): Value {
  if (callee.type !== 'Identifier') throw notArithmetic();
  const name = String(callee.name).toLowerCase();
  if (name === GROUP) {
    const [inner, extra] = given;
    if (!inner || extra) throw notArithmetic();
    return evaluate(inner);
  }
  const called = FUNCTIONS.get(name);
  if (!called) throw new Error(`There is no function ${name}.`);
  const [first, ...rest] = given.map(evaluate);
  if (first === undefined || given.length > called.mostArguments) {
    throw new Error(`${name} cannot take ${given.length} arguments.`);
  }
  return called.run(first, ...rest);
}

function evaluateBinary(node: jsep.BinaryExpression): Value {
  const { operator, left, right } = node;
  // The parser binds a sign tighter than a power, but -2^2 is -4.
  if (operator === '**' && left.type === 'UnaryExpression') {
    const power = { ...node, left: left.argument };
    return evaluate({ ...left, argument: power });
  }
  return operate(operator, evaluate(left), evaluate(right));
}

function constantNamed(name: string): Value {
  const value = CONSTANTS.get(name.toLowerCase());
  if (value === undefined) throw new Error(`There is no constant ${name}. Use pi or e.`);
  return value;
}

function evaluate(expression: jsep.Expression): Value {
  const node = expression as jsep.CoreExpression;
  switch (node.type) {
    case 'Literal':
      if (typeof node.value !== 'number') throw notArithmetic();
      return checked(/^\d+$/.test(node.raw) ? BigInt(node.raw) : node.value);
    case 'Identifier':
      return constantNamed(node.name);
    case 'UnaryExpression':
      if (node.operator !== '+' && node.operator !== '-') throw notArithmetic();
      return operate(node.operator, 0n, evaluate(node.argument));
    case 'BinaryExpression':
      return checked(evaluateBinary(node));
    case 'CallExpression':
      return checked(evaluateCall(node));
    default:
      throw notArithmetic();
  }
}

function parse(expression: string): jsep.Expression {
  const plain = expression.replace(/[\^×÷−π]/g, (sign) => SPELLINGS[sign] ?? sign);
  try {
    return jsep(plain.replace(OPENS_GROUP, `${GROUP}(`));
  } catch (error) {
    throw new Error(`Cannot read the expression: ${(error as { description?: string }).description ?? error}.`);
  }
}

/** Walks a syntax tree, and runs no code. The expression's length and the limit on digits bound its time. */
export function calculate(expression: string): string {
  const value = evaluate(parse(expression));
  if (typeof value === 'bigint') return String(value);
  const rounded = Number(value.toPrecision(RELIABLE_DIGITS));
  // Written out, its closing zeros would pass for exact digits.
  return Math.abs(rounded) >= 10 ** RELIABLE_DIGITS ? rounded.toExponential() : String(rounded);
}
