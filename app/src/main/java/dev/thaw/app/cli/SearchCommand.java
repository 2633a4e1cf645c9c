package dev.thaw.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.RouteServices;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.WrongFilterException;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "read",
    description =
        "Print a topic's records, cold and hot, or those of a key, a condition or a time.")
final class SearchCommand extends ConfigCommand {
  private final ProgressLine progress = new ProgressLine();

  @Parameters(paramLabel = "TOPIC", description = "The topic to read.")
  String name = "";

  @Mixin RecordSelectors selectors = new RecordSelectors();

  @Option(
      names = "--json",
      description =
          "Print each record as an object with its partition, offset, timestamp, key, value and"
              + " headers.")
  boolean json;

  @Override
  boolean run(ThawConfig config) {
    FilteredTopic topic = selectors.narrow(config.topics().searched(name));
    RecordPrinter printer =
        new RecordPrinter(topic.filter(), new SchemaRegistry(config.registry()));
    try (RouteServices services = RouteServices.readOnly(config)) {
      FilteredReader reader = services.reader(topic);
      List<Integer> partitions =
          selectors.partitions(name, RecordSearch.waitFor(reader.partitions()));
      new RecordSearch(reader, partitions, selectors.from())
          .run(
              (partition, records, done, total) -> {
                boolean isStillRead =
                    records.isEmpty()
                        || print(
                            records.stream()
                                .map(
                                    record ->
                                        json
                                            ? printer.json(partition, record)
                                            : printer.value(record)));
                progress.show("Searching the offsets of " + name, done, total);
                return isStillRead;
              });
    } catch (CompletionException e) {
      if (ErrorCauses.isA(WrongFilterException.class, e)) {
        throw new ConfigException(ErrorCauses.describe(e));
      }
      throw e;
    } finally {
      progress.clear();
    }
    return true;
  }

  /** Returns false once the other end of a pipe has gone. The text is UTF-8 in any locale. */
  private boolean print(Stream<String> lines) {
    byte[] text = lines.collect(joining("\n", "", "\n")).getBytes(UTF_8);
    progress.clear();
    System.out.writeBytes(text);
    return !System.out.checkError();
  }
}
