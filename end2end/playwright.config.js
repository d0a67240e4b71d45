export default {
  outputDir: "../target/browser-tests",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "line",
  use: {
    actionTimeout: 30_000,
    timezoneId: "Europe/Berlin",
    locale: "en-GB",
    userAgent: "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Safari/537.36",
    viewport: { width: 1200, height: 800 },
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      // In the plain C locale, Chromium cannot save a file under a name with an accent.
      env: { ...process.env, LC_ALL: "C.UTF-8" },
      // Nothing but loopback can be reached. Names under .test stand for servers on plain HTTP.
      args: ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
    },
  },
};
