// What scripts/bundle.mjs makes of a .wat file.
declare module "*.wat" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
