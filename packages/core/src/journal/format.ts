/** The format of the journals that Tarn writes. `migrate.ts` reads earlier ones. */
export const FORMAT_VERSION = 2;
