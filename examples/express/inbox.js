import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
// Without these listeners, a lost connection would end the process.
const warn = (error) => console.error("inbox:", error.message);
pool.on("error", warn).on("connect", (client) => client.on("error", warn));

// Your work goes here. What it writes through tx commits once, with the mark that it is done.
async function handle(tx, id, event) {
  await tx.query("INSERT INTO handled_events (id, type) VALUES ($1, $2)", [id, event.type]);
}

// Commits a webhook, unless its id is already there.
export async function store(id, body) {
  await pool.query("INSERT INTO webhook_inbox (id, body) VALUES ($1, $2) ON CONFLICT DO NOTHING", [id, body]);
}

export async function work() {
  for (;;) {
    const found = await workOnce().catch(warn);
    if (!found) await sleep(500);
  }
}

async function workOnce() {
  const tx = await pool.connect();
  let row;
  try {
    await tx.query("BEGIN");
    // The lock keeps other workers off the row, and a crash releases it.
    const due = await tx.query(`SELECT id, body FROM webhook_inbox
      WHERE done_at IS NULL AND run_at <= now() ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED`);
    row = due.rows[0];
    if (row) {
      await handle(tx, row.id, JSON.parse(row.body));
      await tx.query("UPDATE webhook_inbox SET done_at = now() WHERE id = $1", [row.id]);
    }
    await tx.query("COMMIT");
  } catch (error) {
    await tx.query("ROLLBACK");
    if (!row) throw error;
    console.error("webhook %s failed, and will be tried again:", row.id, error);
    await tx.query("UPDATE webhook_inbox SET run_at = now() + '1 minute' WHERE id = $1", [row.id]);
  } finally {
    tx.release();
  }
  return Boolean(row);
}
