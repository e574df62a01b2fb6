"""`kavach --help`. It is written out because loading every command takes two seconds."""

USAGE = """\
Usage: kavach COMMAND [OPTIONS]

Let AI agents buy things safely. Start with `kavach serve` or `kavach demo`.

Commands:
  address         Add, list and erase the addresses that goods may be sent to.
  agent           Add agents, assign them to people, and rotate or revoke their API keys.
  approvals       List, approve and deny the orders that wait for a person.
  audit           Replay orders, verify the log, export evidence and rotate the signing key.
  backup          Write the database and the keys to one file, even while the server runs.
  beat            Send periodic jobs to the workers through Redis. One is enough.
  catalog         Import and list a seller's products.
  change          List, confirm and decline the changes that wait for an owner.
  check           Look for an unsafe or incomplete set-up; add --deploy for production.
  control         Turn two-person control on or off, and choose what approvers see.
  demo            Watch the built-in buyer meet one sandbox seller.
  eval            Attack a policy with guardrails off and on, in a scratch database, and score it.
  export          Write purchases and refunds as CSV: plain lines, or bills for Xero or QuickBooks.
  freeze          Stop all spending, or that of an agent, seller or wallet.
  incident        List and resolve payments that went wrong, such as a charge never allowed.
  mandate         Grant, list and revoke an agent's leave to spend.
  market          Haggle at five sandbox stalls and pay the cheapest deal.
  merchant        List, freeze and block the shops that nobody imported.
  migrate         Create or upgrade the tables in PostgreSQL.
  order           List, show, pay, receive and refund orders.
  payout          See what suppliers are owed, pay them and record what came of it.
  policy          Show, set and backtest a wallet's policy.
  restore         Load a backup into an empty home and database.
  scan            Run the firewall over a file of seller texts.
  seller          Register sellers, hosted here or with a service of their own.
  sellers         List the sandbox's sellers and the attack that each one tries.
  serve           Serve the API and the console. Without REDIS_URL it also runs the background jobs.
  tui             Watch sandbox runs in the terminal.
  unfreeze        Lift a freeze. Orders that it refused stay refused.
  user            Add people, set their passwords and issue their API tokens.
  verify          Check an evidence file with only the public key: no database, no network.
  wallet          Add, fund, withdraw from, list and show wallets.
  worker          Run background jobs from Redis. Start as many as you need.

`kavach COMMAND --help` explains one. Django's other commands work too."""
