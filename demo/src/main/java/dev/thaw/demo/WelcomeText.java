package dev.thaw.demo;

import java.io.IOException;
import java.util.Locale;

/** What the demo prints once it is ready. DemoTest runs the queries in it. */
final class WelcomeText {
  /** The release's launcher says how it was called. */
  private static final String COMMAND =
      quotedIfNeeded(System.getProperty("thaw.command", "./thaw"));

  private WelcomeText() {}

  static String of(DemoFolder folder) throws IOException {
    return String.format(
        Locale.ROOT,
        """

        Thaw is ready

          Thaw     %1$s   Kafka clients, with the whole history
          Kafka    %2$s   the broker alone
          Catalog  http://%3$s/iceberg   Iceberg REST, for Spark and other engines
          Status   http://%3$s/   where each topic's records are

          customers     %4$,9d records in Iceberg, none left in Kafka
          accounts      %5$,9d records in Kafka only
          transactions  %6$,9d records, and new ones arriving. %7$s
          branches      %8$,9d rows of an Iceberg table that never was a topic

        Try these in another terminal. All but kcat need nothing but the JDK.

        As topics:

          %12$s demo read customers
          %12$s demo read customers --direct
          kcat -b %1$s -C -t transactions -o s@%9$d -c 3
          kcat -b %1$s -C -t branches -e -q
          %12$s status --config %10$s

        %11$s
        Press Ctrl-C to stop.
        """,
        DemoPorts.PROXY,
        DemoPorts.BROKER,
        DemoPorts.HTTP,
        BankData.CUSTOMERS,
        BankData.ACCOUNTS,
        BankData.TRANSACTIONS,
        folder.isUntyped()
            ? "They move to Iceberg."
            : String.format(Locale.ROOT, "Kafka keeps the last %,d.", BankData.TRANSACTIONS),
        BankData.BRANCHES,
        BankData.transactionTime(BankData.TRANSACTIONS / 2),
        quoted(folder.config().toString()),
        queries(folder),
        COMMAND);
  }

  private static String queries(DemoFolder folder) throws IOException {
    if (folder.isUntyped()) {
      return """
      An earlier Thaw made this folder, so its tables have no typed columns. To try SQL, stop the
      demo and give --dir a new folder.
      """;
    }
    boolean isDefault = folder.path().equals(DemoFolder.DEFAULT.toAbsolutePath());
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
        .formatted(
            COMMAND
                + " demo sql"
                + (isDefault ? "" : " --dir " + quoted(folder.path().toString())));
  }

  private static String quotedIfNeeded(String word) {
    return word.matches("[\\w./-]+") ? word : quoted(word);
  }

  private static String quoted(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }
}
