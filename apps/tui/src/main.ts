export async function startChat(_: object): Promise<number> {
  return 1;
}
