// A real OpenID Connect provider on loopback. It insists on PKCE, and signs in whichever of its accounts is typed.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

export async function listen() {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  const [issuer, accounts] = [`http://127.0.0.1:${http.address().port}`, new Map()];

  /** The provider needs the address of its client, which in turn needs the issuer to start. */
  function admit(clientUrl) {
    const provider = new Provider(issuer, {
      clients: [{ client_id: "waypost", client_secret: "a secret", redirect_uris: [`${clientUrl}/app/sso/callback`] }],
      jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
      cookies: { keys: ["for tests"] },
      claims: { email: ["email", "email_verified"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) }),
    });
    const protocol = provider.callback();
    http.on("request", async (request, response) => {
      const url = new URL(request.url, issuer);
      if (!url.pathname.startsWith("/interaction/")) return protocol(request, response);
      const accountId = url.searchParams.get("account");
      if (!accountId) return response.setHeader("content-type", "text/html").end('<link rel="icon" href="data:,"><form><input name="account" aria-label="Account">');
      const grant = new provider.Grant({ accountId, clientId: "waypost" });
      grant.addOIDCScope("openid email");
      await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
    });
  }
  return { issuer, accounts, admit, close: () => http.close().closeAllConnections() };
}
