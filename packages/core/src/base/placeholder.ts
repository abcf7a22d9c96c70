/** Words that say outright that a value is no real key. */
const DISCLAIMERS =
  /^(not?|none|null|needed|required|unused|ignored|dummy|placeholder|example|sample|your|here|change(me|it|this)?|replace(me)?|insert|todo|anything|whatever|(.)\4\4+)$/i;
/** Words of which a placeholder can consist without saying so, as in "test-api-key". */
const GENERIC =
  /^(sk|ant|proj|or|api|key|token|secret|password|openai|anthropic|test(s|ing)?|fake|mock|stub|local|dev|development|ci|my|for|only|ollama|lm|studio)$/i;
const PLAIN_WORD = /^([A-Z]?[a-z]{1,11}|[A-Z]{1,12})$/;

const isCounting = (part: string) => '01234567890'.includes(part);

/** Whether a value stands where a key would, but is made of ordinary words, such as "not-needed-for-tests". */
export function isPlaceholder(value: string): boolean {
  const parts = value.split(/[^A-Za-z0-9]+/).filter((part) => part && !isCounting(part));
  if (parts.every((part) => GENERIC.test(part))) return true;
  const isWords = parts.every((part) => PLAIN_WORD.test(part) || DISCLAIMERS.test(part));
  return isWords && parts.some((part) => DISCLAIMERS.test(part));
}
