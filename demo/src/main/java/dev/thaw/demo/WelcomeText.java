package dev.thaw.demo;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.storage.table.write.ValueStore;
import java.util.Locale;

/** What the demo prints once it is ready. DemoTest runs the queries in it. */
final class WelcomeText {
  /** The release's launcher says how it was called. */
  private static final String COMMAND =
      quotedIfNeeded(System.getProperty("thaw.command", "./thaw"));

  private WelcomeText() {}

  static String of(DemoFolder folder, ThawConfig config) {
    // A folder from an earlier release keeps its config.
    boolean isStoredOnce =
        config
            .topics()
            .archived("customers")
            .filter(topic -> topic.settings().store() == ValueStore.COLUMNS)
            .isPresent();
    boolean hasFilter = config.topics().filtered("big-trips").isPresent();
    return String.format(
        Locale.ROOT,
        """

        Thaw is ready

          Thaw     %1$s   Kafka clients, with the whole history
          Kafka    %2$s   the broker alone
          Catalog  http://%3$s/iceberg   Iceberg REST, for Spark and other engines
          Status   http://%3$s/   where each topic's records are

          customers     %4$,9d records in Iceberg, none left in Kafka%12$s
          accounts      %5$,9d records in Kafka only
          transactions  %6$,9d records, and new ones arriving. Kafka keeps the last %6$,d.
          branches      %7$,9d rows of an Iceberg table that never was a topic%14$s

        Try these in another terminal. All but kcat need nothing but the JDK.

        As topics:

          %11$s demo read customers
          %11$s demo read customers --direct
          kcat -b %1$s -C -t transactions -o s@%8$d -c 3
          kcat -b %1$s -C -t branches -e -q
          %11$s read --config %9$s customers --key 424242%13$s
          %11$s status --config %9$s

        %15$s%10$s
        Press Ctrl-C to stop.
        """,
        DemoPorts.PROXY,
        DemoPorts.BROKER,
        DemoPorts.HTTP,
        BankData.CUSTOMERS,
        BankData.ACCOUNTS,
        BankData.TRANSACTIONS,
        BankData.BRANCHES,
        BankData.transactionTime(BankData.TRANSACTIONS / 2),
        quoted(folder.config().toString()),
        queries(folder) + (Balances.areIn(config) ? balances(folder) : ""),
        COMMAND,
        isStoredOnce ? ". Each is stored once, as columns." : "",
        hasFilter ? "\n  %s demo read big-trips".formatted(COMMAND) : "",
        hasFilter
            ? "\n"
                + "  big-trips     a filter of transactions: travel above 490.00, without the"
                + " accounts"
            : "",
        config.topics().served("branch-changes").isPresent() ? changes(folder) : "");
  }

  private static String changes(DemoFolder folder) {
    return """
    A table's changes as a topic. Rename a branch in Iceberg, and branch-changes gets one record:

      %1$s demo rename%2$s 7 Harbour
      %1$s demo read branch-changes

    """
        .formatted(COMMAND, dirOption(folder));
  }

  private static String balances(DemoFolder folder) {
    return """

    A topic's latest rows. Each new transaction changes a balance in Kafka, and latest has one row
    for each account:

      %s "
        SELECT account_id, balance_cents, kafka_changed_at, count(*) OVER () AS accounts
        FROM latest.balances ORDER BY kafka_changed_at DESC LIMIT 4"
    """
        .formatted(COMMAND + " demo sql" + dirOption(folder));
  }

  private static String dirOption(DemoFolder folder) {
    boolean isDefault = folder.path().equals(DemoFolder.DEFAULT.toAbsolutePath());
    return isDefault ? "" : " --dir " + quoted(folder.path().toString());
  }

  private static String queries(DemoFolder folder) {
    return """
    As tables. hotset is what Kafka holds, coldset is Iceberg, and merged has each record once:

      %1$s "SHOW ALL TABLES"

      %1$s "
        SELECT now() - max(made_at) AS age, count(*) AS records, 'coldset' AS seen_in
        FROM coldset.transactions UNION ALL
        SELECT now() - max(made_at), count(*), 'merged' FROM merged.transactions"

      %1$s "
        SELECT t.made_at, t.amount_cents, a.type, c.email, b.city
        FROM merged.transactions t
        JOIN merged.accounts a USING (account_id)
        JOIN merged.customers c USING (customer_id)
        JOIN merged.branches b USING (branch_id)
        ORDER BY t.made_at DESC LIMIT 3"
    """
        .formatted(COMMAND + " demo sql" + dirOption(folder));
  }

  private static String quotedIfNeeded(String word) {
    return word.matches("[\\w./-]+") ? word : quoted(word);
  }

  private static String quoted(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }
}
