package dev.thaw.demo;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Made-up customers, accounts and transactions as JSON, the same for the same seed. */
final class BankData {
  static final int CUSTOMERS = 1_000_000;
  static final int ACCOUNTS = 10_000;
  static final int TRANSACTIONS = 500_000;

  static final int BRANCHES = 50;
  private static final long OPENED = Instant.parse("2023-01-01T00:00:00Z").toEpochMilli();
  private static final List<String> SEGMENTS =
      List.of("retail", "retail", "retail", "student", "business", "private");
  private static final List<String> COUNTRIES =
      List.of("DE", "FR", "GB", "IN", "JP", "KE", "BR", "US");
  private static final List<String> ACCOUNT_TYPES =
      List.of("current", "current", "savings", "credit");
  private static final List<String> CATEGORIES =
      List.of("groceries", "rent", "travel", "fuel", "salary", "dining", "transfer");

  private final SplittableRandom random;

  BankData(long seed) {
    random = new SplittableRandom(seed);
  }

  ProducerRecord<String, String> customer(long id) {
    long time = OPENED + id * 30_000;
    return record(
        "customers",
        id,
        time,
        "{\"customer_id\":"
            + id
            + ",\"email\":\"customer"
            + id
            + "@example.com\""
            + ",\"segment\":\""
            + pick(SEGMENTS)
            + "\",\"country\":\""
            + pick(COUNTRIES)
            + "\",\"credit_score\":"
            + random.nextInt(300, 851)
            + ",\"joined_at\":\""
            + Instant.ofEpochMilli(time)
            + "\"}");
  }

  ProducerRecord<String, String> account(long id) {
    long time = OPENED + id * 3_000_000;
    return record(
        "accounts",
        id,
        time,
        "{\"account_id\":"
            + id
            + ",\"customer_id\":"
            + random.nextLong(id * (CUSTOMERS / ACCOUNTS) + 1)
            + ",\"branch_id\":"
            + random.nextInt(BRANCHES)
            + ",\"type\":\""
            + pick(ACCOUNT_TYPES)
            + "\",\"opened_at\":\""
            + Instant.ofEpochMilli(time)
            + "\"}");
  }

  ProducerRecord<String, String> transaction(long id, long time) {
    int account = random.nextInt(ACCOUNTS);
    return record(
        "transactions",
        account,
        time,
        "{\"transaction_id\":"
            + id
            + ",\"account_id\":"
            + account
            + ",\"amount_cents\":"
            + random.nextInt(100, 50_000)
            + ",\"category\":\""
            + pick(CATEGORIES)
            + "\",\"made_at\":\""
            + Instant.ofEpochMilli(time)
            + "\"}");
  }

  /** Past transactions are a minute apart, from when all accounts are open. */
  static long transactionTime(long id) {
    return OPENED + Duration.ofDays(365).toMillis() + id * 60_000;
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static ProducerRecord<String, String> record(
      String topic, long key, long time, String json) {
    return new ProducerRecord<>(topic, null, time, String.valueOf(key), json);
  }
}
