import { randomBytes } from 'node:crypto';
import { PhotonImage } from '@cf-wasm/photon/node';
import { call, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { applyPatch, replaceInFile } from '../file-engine.ts';
import { open } from '../test-context.ts';

/** A PDF with one line of text on each page. */
function pdfOf(pages: string[]): string {
  const pageObjects = pages.flatMap((text, index) => {
    const drawing = text && `BT /F1 12 Tf 20 100 Td (${text}) Tj ET`;
    return [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Resources<</Font<</F1 3 0 R>>>>/Contents ${5 + 2 * index} 0 R>>`,
      `<</Length ${drawing.length}>>\nstream\n${drawing}\nendstream`,
    ];
  });
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ...pageObjects,
  ];
  let pdf = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(pdf.length).padStart(10, '0')} 00000 n \n`;
    pdf += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${pdf}${table}trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${pdf.length}\n%%EOF\n`;
}

/** Red in its top left quarter, and transparent black elsewhere. */
function marked(width: number, height: number): PhotonImage {
  const pixels = Buffer.alloc(4 * width * height);
  for (let row = 0; row < height / 2; row++) pixels.fill('ff0000ff', 4 * row * width, 4 * (row + 0.5) * width, 'hex');
  return new PhotonImage(pixels, width, height);
}

function withOrientation(jpeg: Uint8Array, orientation: number): Buffer {
  const exif = `ffe10022 457869660000 4d4d002a00000008 0001 0112 0003 00000001 000${orientation}0000 00000000`;
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif.replaceAll(' ', ''), 'hex'), jpeg.subarray(2)]);
}

function redCorner({ base64 }): string {
  const image = PhotonImage.new_from_byteslice(Buffer.from(base64, 'base64'));
  const width = image.get_width();
  const pixels = image.get_raw_pixels();
  const last = pixels.length / 4 - 1;
  const corners = { 'top left': 0, 'top right': width - 1, 'bottom left': last - width + 1, 'bottom right': last };
  return Object.keys(corners).find((name) => pixels[4 * corners[name]] > 200);
}

test('the built program scales a 5 MB PNG and reads a PDF, with nothing on its terminal', async () => {
  const noise = new PhotonImage(randomBytes(4 * 2500 * 500), 2500, 500).get_bytes();
  const files = { 'shot.png': Buffer.from(noise), 'spec.pdf': pdfOf(['Hello']) };
  const reads = Object.keys(files).map((path) => call('read_file', { path }));
  const { project, server } = await start([...reads, 'ok'], { files });
  expect(noise.length).toBeGreaterThan(5e6);
  expect(await project.run(['-p', 'go'])).toMatchObject({ stdout: 'ok\n', stderr: expect.not.stringMatching(/warn/i) });
  expect(JSON.stringify(server.requests[1].body)).toMatch(/2500x500 pixels, shown at 2000x400.*image\/jpeg/);
  expect(server.requests[1].bytes).toBeLessThan(1.5e6);
  expect(server.toolResults.at(-1)).toBe('[Page 1]\nHello');
});

describe('images', () => {
  test('a wide screenshot stays a PNG, whatever its name', async () => {
    const { text, images } = await open({ shot: Buffer.from(marked(9000, 18).get_bytes()) }).read('shot');
    expect([text, images[0].mediaType]).toEqual(['shot, an image of 9000x18 pixels, shown at 2000x4.', 'image/png']);
  });

  test.each([
    [1, '2000x40', 'top left'],
    [3, '2000x40', 'bottom right'],
    [6, '40x2000', 'top right'],
    [8, '40x2000', 'bottom left'],
  ])('a photo with orientation %i is upright once scaled', async (orientation, size, corner) => {
    const photo = withOrientation(marked(4000, 80).get_bytes_jpeg(90), orientation);
    const { text, images } = await open({ 'a.jpg': photo }).read('a.jpg');
    expect([text.endsWith(`shown at ${size}.`), redCorner(images[0])]).toEqual([true, corner]);
  });

  test('one with too many pixels is refused without being decoded', async () => {
    const huge = Buffer.from(marked(2, 2).get_bytes());
    for (const offset of [16, 20]) huge.writeUInt32BE(50_000, offset);
    await expect(open({ 'a.png': huge }).read('a.png')).rejects.toThrow('64 megapixel limit');
  });
});

describe('PDFs', () => {
  test('are read by page', async () => {
    const { read } = open({ 'a.pdf': pdfOf(['one', 'two', '', 'four']) });
    expect((await read('a.pdf', { first: 2, limit: 2 })).text).toMatch(
      /^\[Page 2\]\ntwo\n\[Page 3\]\n\(No text.*\n\[This is up to page 3 of 4\. Continue with offset 4\.\]$/,
    );
    await expect(read('a.pdf', { first: 5 })).rejects.toThrow('only 4 pages');
  });

  test('a damaged one is named as such', async () => {
    await expect(open({ 'a.pdf': '%PDF-1.7\nrubbish' }).read('a.pdf')).rejects.toThrow('a.pdf is a damaged PDF');
  });
});

describe('notebooks', () => {
  const plot = { output_type: 'display_data', data: { 'image/png': 'A'.repeat(60_000), 'text/plain': ['<Figure>'] } };
  const failure = { output_type: 'error', ename: 'KeyError', evalue: 'x', traceback: ['\x1b[31mKeyError\x1b[0m: x'] };
  const notebook = (...source: string[]) => {
    const cells = [
      { cell_type: 'markdown', source: '# Café' },
      { cell_type: 'code', source, outputs: [{ output_type: 'stream', text: ['1%\r100%\n'] }, plot, failure] },
    ];
    return `${JSON.stringify({ cells, metadata: { kernel: 'python3' }, nbformat: 4 }, null, 1)}\n`;
  };
  const BEFORE = notebook('a = "é"\n', 'plot(a)');
  const AFTER = notebook('a = "è"\n', 'b = 2\n', 'plot(a)');

  test('are read as cells, without their image data', async () => {
    expect((await open({ 'a.ipynb': BEFORE }).read('a.ipynb')).text).toBe(
      '[Cell 1, markdown]\n# Café\n[Cell 2, code]\na = "é"\nplot(a)\n[Output]\n100%\n<Figure>\n(image/png, not shown)\nKeyError: x',
    );
  });

  test('are edited by the text of their cells, in the layout that they have', () => {
    const { context, project } = open({ 'a.ipynb': BEFORE, 'b.ipynb': BEFORE });
    replaceInFile(context, 'a.ipynb', 'a = "é"\nplot', 'a = "è"\nb = 2\nplot');
    applyPatch(
      context,
      '*** Begin Patch\n*** Update File: b.ipynb\n-a = "é"\n+a = "è"\n+b = 2\n plot(a)\n*** End Patch',
    );
    expect([project.read('a.ipynb'), project.read('b.ipynb')]).toEqual([AFTER, AFTER]);
  });

  test('have their metadata edited as JSON', () => {
    const { context, project } = open({ 'a.ipynb': BEFORE });
    replaceInFile(context, 'a.ipynb', '"python3"', '"julia"');
    expect(project.read('a.ipynb')).toBe(BEFORE.replace('python3', 'julia'));
  });

  test('one with a merge conflict is shown as the text that it is', async () => {
    expect((await open({ 'a.ipynb': '{\n<<<<<<< HEAD' }).read('a.ipynb')).text).toBe('1\t{\n2\t<<<<<<< HEAD');
  });
});
