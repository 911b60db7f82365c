// Keeps the link's token for this host and port alone, and shows it on later visits and sockets.
{
  const offered = new URLSearchParams(location.search).get("token");
  const withToken = (address, token) => `${address}?${new URLSearchParams({ token })}`;
  const shut = "shut" in document.currentScript.dataset;

  if (!shut) {
    window.WebSocket = class extends WebSocket {
      constructor(address) {
        super(withToken(address, offered));
      }
    };
  }
  try {
    const kept = localStorage.getItem("token");
    if (!shut) {
      localStorage.setItem("token", offered);
      history.replaceState(null, "", "/");
    } else if (kept && kept === offered) localStorage.removeItem("token");
    else if (kept) location.replace(withToken("/", kept));
  } catch {
    // Storage is turned off, so the token stays in the address.
  }
}
