import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { call, scratchProject, setup, start, tunnelProxy } from '@tarn/testkit/vitest';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { isPublic } from '../../exec/network/addresses.ts';
import { openResponse } from '../../providers/http.ts';
import { readArticle } from './article.ts';
import { withDeadline } from './download.ts';
import { excerpt, fetchPage } from './page.ts';
import { quotesFrom, termsOf } from './passages.ts';
import { readable } from './readable.ts';
import { search } from './search.ts';

const { signal } = new AbortController();
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** A route is HTML, JSON, `[status, headers, body]`, or a function that gives one of those. Null drops the socket. */
async function site(routes) {
  const seen = [];
  const port = await listen(
    createServer(async (request, response) => {
      const { pathname: path, searchParams } = new URL(request.url, 'http://site');
      const body = Buffer.concat(await request.toArray()).toString();
      seen.push({ path, query: Object.fromEntries(searchParams), headers: request.headers, body });
      const route = routes[path] ?? [404];
      const answer = typeof route === 'function' ? route(seen.at(-1), seen.length) : route;
      if (answer === null) response.destroy();
      else if (Array.isArray(answer)) response.writeHead(answer[0], answer[1]).end(answer[2]);
      else if (typeof answer === 'string') response.writeHead(200, { 'content-type': 'text/html' }).end(answer);
      else response.end(JSON.stringify(answer));
    }),
  );
  return { port, seen, url: `http://127.0.0.1:${port}` };
}

const get = (url, more = {}) => fetchPage(url, { allowPrivate: ['127.0.0.1'], admit() {}, signal, ...more });

describe('the address guard', () => {
  test('knows which addresses are public', () => {
    const closed =
      '0.0.0.0 10.1.1.1 100.64.0.1 127.0.0.2 169.254.0.1 172.16.0.1 192.168.0.1 224.0.0.1 :: ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 ::7f00:1 64:ff9b::a00:1 2002:a00:1::';
    expect(closed.split(' ').filter(isPublic)).toEqual([]);
    expect(['172.32.0.1', '2a00::1', '::ffff:172.32.0.1', '64:ff9b::ac20:1'].every(isPublic)).toBe(true);
  });

  test.each(['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'inner.test'])('closes %s', async (host) => {
    const { port, seen } = await site({ '/': 'secret' });
    const options = { allowPrivate: ['other.test'], resolve: async () => ['127.0.0.1'] };
    await expect(get(`http://${host}:${port}/`, options)).rejects.toThrow(/not a public address.*web.allow_private/);
    expect(seen).toEqual([]);
  });

  test('looks up each host of a redirect exactly once, to check it', async () => {
    const { port, seen } = await site({ '/': () => [302, { location: `http://inner.test:${port}/secret` }] });
    const resolve = vi.fn(async () => ['127.0.0.1']);
    await expect(get(`http://open.test:${port}/`, { allowPrivate: ['Open.test'], resolve })).rejects.toThrow(
      'inner.test leads to 127.0.0.1',
    );
    expect(resolve.mock.calls).toEqual([['open.test'], ['inner.test']]);
    expect(seen.map(({ headers }) => headers.host)).toEqual([`open.test:${port}`]);
  });

  test('has a proxy tunnel to the address, while TLS and the server still get the name', async () => {
    const project = scratchProject();
    project.sh(
      'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=open.test',
    );
    const [key, cert] = [project.read('key'), project.read('cert')];
    const echo = ({ headers }, response) => response.end(headers.host);
    const ports = {
      http: await listen(createServer(echo)),
      https: await listen(createSecureServer({ key, cert }, echo)),
    };
    const { address, tunnels } = await tunnelProxy();
    vi.stubEnv('ALL_PROXY', `http://${address}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const open = (url) => openResponse(url, { headers: {}, signal, addresses: ['127.0.0.1'], ca: cert });
    for (const [scheme, port] of Object.entries(ports))
      expect(String(await (await open(`${scheme}://open.test:${port}/`)).toArray())).toBe(`open.test:${port}`);
    expect(tunnels).toEqual([`127.0.0.1:${ports.http}`, `127.0.0.1:${ports.https}`]);
    await expect(open(`https://wrong.test:${ports.https}/`)).rejects.toThrow('ERR_TLS_CERT_ALTNAME_INVALID');
  });
});

describe('web_fetch', () => {
  const prose = 'A tarn is a small lake in the mountains, left by a glacier, and it is often very clear. '
    .repeat(8)
    .trim();

  test('gives the article, with its structure and links', () => {
    const html = `<!doctype html><html><head><title>Tarns</title><style>p{}</style></head><body><nav>Menu</nav>
      <div class="sidebar">Buy now</div><article><h2>Origin</h2><p>${prose}</p><script>evil()</script><p hidden>Unseen</p>
      <p>See <a href="../b?x=1&amp;y=2">the <b>map</b></a> of 10<sup>4</sup>&nbsp;m.</p><ul><li>One<li>Two</ul><pre>a\r\n  b</pre>
      <table><tr><th>Name<th>Depth<tr><td>Red<td>25</table></article></body></html>`;
    expect(readable(html, 'http://site.test/a/c')).toEqual({
      title: 'Tarns',
      text: `## Origin\n\n${prose}\n\nSee the map <http://site.test/b?x=1&y=2> of 10^4 m.\n\n- One\n- Two\n\n\`\`\`\na\n  b\n\`\`\`\n\nName | Depth\nRed | 25`,
    });
  });

  test.each(['word', '<p>word', '<html><title>t</title><p>word', `<html><body>${'<div>'.repeat(2000)}word`])(
    'reads sloppy HTML (%#)',
    (html) => expect(readable(html).text).toBe('word'),
  );

  test.each([
    [{ 'content-encoding': 'gzip' }, gzipSync('é €')],
    [{ 'content-encoding': 'br' }, brotliCompressSync('é €')],
    [{ 'content-type': 'text/plain; charset=ISO-8859-1' }, Buffer.of(0xe9, 0x20, 0x80)],
    [{ 'content-type': 'text/html' }, Buffer.from('<meta charset="windows-1252">\xe9 \x80', 'latin1')],
    [{ 'content-type': 'text/plain; charset=nonsense' }, 'é €'],
    [{ 'content-type': 'application/json' }, '\ufeffé €'],
    [{}, Buffer.from('\ufeffé €', 'utf16le')],
  ])('decodes %j', async (headers, body) => {
    expect((await get((await site({ '/': [200, headers, body] })).url)).text).toBe('é €');
  });

  test.each([
    [[404], 'HTTP 404', 1],
    [[503, { 'retry-after': '0' }], 'HTTP 503', 3],
    [[429, { 'retry-after': '3600' }], 'HTTP 429', 1],
    [[302, { location: '/' }], 'more than 10 times', 11],
    [[302, { location: 'file:///a' }], 'not a web address', 1],
    [[200, { 'content-type': 'application/pdf' }, '%PDF-'], 'application/pdf', 1],
    [[200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(6 * 2 ** 20, 'a'))], '5 MB limit', 1],
  ])('names a failure (%#)', async (route, cause, requests) => {
    const { url, seen } = await site({ '/': route });
    await expect(get(url)).rejects.toThrow(cause);
    expect(seen).toHaveLength(requests);
  });

  test.each(['<div>', '<br>'])('says that it stopped at a flood of %s', (tag) => {
    expect(readable(`start${tag.repeat(200_000)}end`).text).toMatch(/^start\s+\[The rest .* too many tags to read.\]$/);
  });

  test('retries a dropped connection', async () => {
    expect((await get((await site({ '/': (_, n) => (n > 1 ? 'back' : null) })).url)).text).toBe('back');
  });

  test('hangs up on a silent server', async () => {
    const server = createServer();
    const closed = once(server, 'request').then(([{ socket }]) => new Promise((done) => socket.on('close', done)));
    const url = `http://127.0.0.1:${await listen(server)}/`;
    await expect(withDeadline(500, signal, (signal) => get(url, { signal }))).rejects.toThrow('no complete answer');
    await closed;
  });

  test('pages through a long text without splitting a character', () => {
    const page = { url: 'u', title: '', text: 'abc😀de' };
    expect(excerpt(page, 0, 4).text).toBe('u\n\nabc\n\n[The text has 7 characters. Continue with offset 3.]');
    expect(excerpt(page, 3, 4).text).toBe('u\n\n😀de');
    expect(() => excerpt(page, 7)).toThrow('only 7 characters');
  });

  test('in the program, passes the gate for its host and for that of a redirect', async () => {
    const { url, port, seen } = await site({
      '/': '<html><head><title>Hi</title></head><body><canvas></canvas><p>There</p></body></html>',
      '/away': () => [302, { location: `http://localhost:${port}/` }],
    });
    const script = [url, `${url}/away`, 'file:///a'].map((url) => call('web_fetch', { url }));
    const { project, server } = await setup([...script, 'ok']);
    project.configure({ web: { allow_private: ['127.0.0.1', 'localhost'] } });
    expect((await project.run(['-p', 'go', '--allow', 'host(127.0.0.1)'])).code).toBe(4);
    expect(server.toolResults).toEqual([
      `Hi\n${url}/\n\nThere`,
      expect.stringMatching(/^Denied: reaching localhost/),
      expect.stringContaining('http:// or https://'),
    ]);
    expect(seen.map(({ path }) => path)).toEqual(['/', '/away']);
  });
});

describe('search', () => {
  const query = 'c++ & "tarn" #1 é';
  const hit = { title: 'A & B', url: 'http://a.test/', snippet: 'x < y' };
  const results = [{ ...hit, content: hit.snippet }, { url: 'javascript:1' }];

  test('Tavily, with a key and without', async () => {
    const { url, seen } = await site({ '/search': { results } });
    expect(await search(query, 3, { search_url: url, search_key: 'k' }, signal)).toEqual([hit]);
    await search(query, 3, { search_url: `${url}/search/` }, signal);
    expect(JSON.parse(seen[0].body)).toMatchObject({ query, max_results: 3 });
    expect(seen.map(({ headers }) => [headers.authorization, headers['x-tavily-access-mode']])).toEqual([
      ['Bearer k', undefined],
      [undefined, 'keyless'],
    ]);
  });

  test('Brave', async () => {
    const found = {
      web: { results: [{ title: 'A &amp; B', url: hit.url, description: '<strong>x</strong> &lt; y' }] },
    };
    const { url, seen } = await site({ '/res/v1/web/search': (_, n) => (n > 1 ? {} : found) });
    const web = { search: 'brave', search_url: url, search_key: 'k' };
    expect([await search(query, 3, web, signal), await search(query, 3, web, signal)]).toEqual([[hit], []]);
    expect(seen[0]).toMatchObject({ query: { q: query, count: '3' }, headers: { 'x-subscription-token': 'k' } });
  });

  test('SearXNG, after a rate limit', async () => {
    const { url, seen } = await site({ '/sx/search': (_, n) => (n > 1 ? { results } : [429, { 'retry-after': '0' }]) });
    expect(await search(query, 3, { search: 'searxng', search_url: `${url}/sx/` }, signal)).toEqual([hit]);
    expect(seen[1].query).toEqual({ q: query, format: 'json' });
  });

  test.each([
    [{}, [401, {}, '{"detail":{"error":"Bad key"}}'], /Bad key.*TAVILY_API_KEY/],
    [{}, [307, { location: '/elsewhere' }], /redirects.*web.search_url/],
    [{}, '<p>Sign in', /does not answer as Tavily/],
    [{ search: 'brave' }, {}, /BRAVE_API_KEY/],
    [{ search: 'searxng' }, [403], /search.formats/],
    [{ search: 'searxng' }, { results: [], unresponsive_engines: [['bing', 'timeout']] }, /bing,timeout/],
    [{ search: 'searxng', search_url: undefined }, {}, /address in web.search_url/],
  ])('says what to do about a failure (%#)', async (web, route, advice) => {
    const { url } = await site({ '/search': route });
    await expect(search('q', 3, { search_url: url, ...web }, signal)).rejects.toThrow(advice);
  });

  test("Wikipedia is told who calls, with the user's contact", async () => {
    const { url, seen } = await site({ '/w/api.php': { query: { search: [] } } });
    await readArticle('a', 0, { wikipedia_url: url, contact: 'me@example.test' }, signal);
    expect(seen[0].headers['user-agent']).toMatch(/^Tarn\/[\d.]+ \(me@example.test\)$/);
  });

  test('a wait that Wikipedia asks for is sat through, though it is over ten seconds', async () => {
    const limited = (_, n) => (n > 1 ? { query: { search: [] } } : [429, { 'retry-after': '11' }]);
    const { url } = await site({ '/w/api.php': limited });
    expect((await readArticle('a', 0, { wikipedia_url: url }, signal)).headline).toBe('no article');
  });

  test('Wikipedia prefers the exact title', async () => {
    const { url } = await site({
      '/w/api.php': ({ query: { srsearch, titles } }) => ({
        query: titles
          ? { pages: { 7: { title: titles, extract: `About ${titles}.` } } }
          : { search: srsearch === 'red tarn' ? [{ title: 'Helvellyn' }, { title: 'Red Tarn' }] : [] },
      }),
    });
    const read = async (words) => (await readArticle(words, 0, { wikipedia_url: url }, signal)).text;
    expect(await read('red tarn')).toBe(
      `Red Tarn\n${url}/wiki/Red_Tarn\n\nAbout Red Tarn.\n\nOther matches: Helvellyn`,
    );
    expect(await read('zzz')).toContain('No article');
  });
});

describe('research', () => {
  const question = 'How deep is Red Tarn, and which fish live there?';
  const depth = 'Red Tarn is 25 metres deep at its centre.';
  const fish = 'The fish that live in Red Tarn are trout and schelly.';

  test('after one approval, quotes only the pages that two rounds could reach', async () => {
    const { url, port, seen } = await site({
      '/search': ({ query: { q } }) => ({
        results: (q === question
          ? [
              `${url}/depth`,
              `${url}/dead`,
              `http://denied.test:${port}/no`,
              `${url}/away`,
              `http://localhost:${port}/no`,
            ]
          : [`${url}/depth#top`, `${url}/fish`, `${url}/copy`]
        ).map((url) => ({ url, title: 'Hit', content: 'Red Tarn is 900 metres deep and full of sharks.' })),
      }),
      '/depth': `<p>${depth}<p>Our shop opens at nine on most days of the week.`,
      '/fish': `<p>${fish}`,
      '/copy': `<p>${fish}`,
      '/dead': () => null,
      '/away': () => [302, { location: `http://asked.test:${port}/no` }],
    });
    const { agent, server, events } = await start([call('research', { question, rounds: 2 }), 'ok'], {
      options: { profile: 'research', approvals: true },
      config: {
        web: { search: 'searxng', search_url: url, allow_private: ['127.0.0.1'] },
        permissions: { deny: ['host(denied.test)'], ask: ['host(asked.test)'] },
      },
    });
    agent.on(
      'event',
      ({ type, callId }) => type === 'approval_request' && agent.send({ type: 'approve', callId, allow: true }),
    );
    expect(await agent.prompt('go')).toMatchObject({ status: 'done', denied: [] });

    const [report] = server.toolResults;
    expect(report.match(/^> .*/gm)).toEqual([`> ${depth}`, `> ${fish}`]);
    expect(report).toMatch(
      /dead: The connection.*\n.*denied.test\) forbids.*\n.*asked.test\) asks.*\n.*not a public address/,
    );
    expect(events.filter(({ type }) => type === 'approval_request')).toHaveLength(1);
    expect(seen.flatMap(({ query }) => query.q ?? [])).toEqual([question, 'fish live deep red']);
    expect(seen.filter(({ path }) => path === '/no' || path === '/depth')).toHaveLength(1);
  });

  test('each tool of the profile says when it has found nothing', async () => {
    const { url, seen } = await site({ '/search': { results: [] }, '/w/api.php': { query: { search: [] } } });
    const script = [
      call('research', { question, rounds: 2 }),
      call('web_search', { query: 'a' }),
      call('wikipedia', { query: 'a' }),
    ];
    const { project, server } = await setup([...script, 'ok']);
    project.configure({ web: { search_url: url, wikipedia_url: url } });
    expect((await project.run(['-p', 'go', '--profile', 'research', '--allow', 'host(*)'])).code).toBe(0);
    expect(server.toolResults.map((text) => text.split('.')[0])).toEqual([
      'No page had a passage on this',
      'No results',
      'No article matches',
    ]);
    expect(seen).toHaveLength(4);
  });

  test('a snippet is quoted if the page has it, whatever its words', () => {
    const snippet = 'The lake bed lies 25 metres down.';
    expect(quotesFrom(`Hello.\n\n${snippet.replace(' ', '\n')}`, termsOf(question), `${snippet}...`)).toEqual([
      snippet,
    ]);
  });

  test('finds passages in a script without spaces', () => {
    const passage = '富士山は日本で最も高い山であり、その標高は三七七六メートルと測定されている。';
    expect(quotesFrom(`${'別の話。'.repeat(10)}\n\n${passage}`, termsOf('富士山の標高は?'))).toEqual([passage]);
  });
});
