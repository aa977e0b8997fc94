export default {
  // Relative addresses let a reverse proxy serve the gateway under a path.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    assetsDir: '',
    // The content security policy allows nothing inline.
    assetsInlineLimit: 0,
    modulePreload: false,
  },
};
