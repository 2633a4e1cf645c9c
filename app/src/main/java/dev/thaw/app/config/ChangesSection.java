package dev.thaw.app.config;

import dev.thaw.storage.replay.filter.RecordPart;
import dev.thaw.storage.replay.settings.ChangeSettings;
import java.util.List;
import java.util.Optional;

/** Reads a table topic's {@code changes}, and refuses the keys that make no sense beside it. */
final class ChangesSection {
  private ChangesSection() {}

  static Optional<ChangeSettings> read(YamlBlock entry) {
    YamlValue changes = entry.present("changes").orElse(null);
    if (changes == null || (isFlag(changes) && !changes.flag())) {
      return Optional.empty();
    }
    entry.refuse("offsets", "cannot go with `changes`: each change gets the next offset");
    entry.refuse(
        "layout", "cannot go with `changes`. Name columns in `changes.key` and `rebuild.value`");
    entry
        .get("as-of")
        .filter(YamlValue::isBlock)
        .ifPresent(
            asOf ->
                asOf.mapping("snapshot", "time", "tag", "branch")
                    .refuse(
                        List.of("snapshot", "time"),
                        "cannot go with `changes`, since that state never changes. Follow a"
                            + " branch or a tag"));
    return Optional.of(new ChangeSettings(key(entry, changes), where(entry)));
  }

  private static boolean isFlag(YamlValue changes) {
    return !changes.isNull() && !changes.isBlock() && !changes.isList();
  }

  private static List<String> key(YamlBlock entry, YamlValue changes) {
    List<String> rebuilt = entry.get("rebuild", RebuildSection::keyColumns, List.of());
    Optional<YamlValue> given =
        isFlag(changes) ? Optional.empty() : changes.mapping("key").present("key");
    if (given.isEmpty()) {
      return rebuilt;
    }
    List<String> key = RebuildSection.columns(given.get());
    if (!rebuilt.isEmpty() && !rebuilt.equals(key)) {
      throw given.get().error("names other columns than `rebuild.key`. Name them only here");
    }
    return key;
  }

  private static Optional<String> where(YamlBlock entry) {
    FilterSection.where(entry).fields().stream()
        .filter(RecordPart::needsNoFormat)
        .findFirst()
        .ifPresent(
            field -> {
              throw entry
                  .require("where")
                  .error("can name only the table's columns beside `changes`, and not " + field);
            });
    return entry.get("where").map(YamlValue::text);
  }
}
