/** Text in which each code unit takes one cell. */
export const NARROW =
  /^[ -~\xa1-\xac\xae-\u02af\u0391-\u0482\u2010-\u2027\u2190-\u2193\u2500-\u259f●✗›■\u2800-\u28ff]*$/;
