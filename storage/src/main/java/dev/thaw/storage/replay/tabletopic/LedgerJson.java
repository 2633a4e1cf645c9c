package dev.thaw.storage.replay.tabletopic;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The rows of a ledger. A long list of files has a row of its own, and the entry's row then has
 * only what differs from that list, so a commit need not write all files again.
 */
final class LedgerJson {
  /** Fewer differences than this are never worth a new list. */
  private static final int FEW = 200;

  private static final String LIST = "{\"file-list\":";

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE)
          .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES);

  /** {@code oldFiles} are present if the row is of version 1. The entry then lists none. */
  record Parsed(LedgerEntry entry, Optional<List<FirstVersion.File>> oldFiles) {}

  record FileList(List<NumberedFile> fileList) {}

  private LedgerJson() {}

  static boolean isList(String row) {
    return row.startsWith(LIST);
  }

  static List<NumberedFile> parseList(String row) throws JsonProcessingException {
    return JSON.readValue(row, FileList.class).fileList;
  }

  static Parsed parse(String row, List<NumberedFile> list) throws JsonProcessingException {
    ObjectNode tree = JSON.readValue(row, ObjectNode.class);
    if (tree.has("compactions")) {
      ArrayNode old = tree.withArray("files");
      tree.remove("compactions").forEach(one -> old.addAll(one.<ArrayNode>withArray("originals")));
      tree.putArray("files");
      return new Parsed(
          JSON.treeToValue(tree, LedgerEntry.class),
          Optional.of(JSON.treeToValue(old, new TypeReference<List<FirstVersion.File>>() {})));
    }
    Map<String, NumberedFile> files = new TreeMap<>();
    list.forEach(file -> files.put(file.location(), file));
    if (tree.required("listed").asInt() != list.size()) {
      throw new JsonMappingException(null, "its entry does not fit its list of files");
    }
    tree.required("unlisted").forEach(location -> files.remove(location.asText()));
    LedgerEntry entry =
        JSON.treeToValue(tree.remove(List.of("listed", "unlisted")), LedgerEntry.class);
    entry.files().forEach(file -> files.put(file.location(), file));
    return new Parsed(entry.withFiles(List.copyOf(files.values())), Optional.empty());
  }

  /**
   * Returns nothing if a new list is due. With n files, one every √n changes keeps the bytes for
   * each commit near their least.
   */
  static Optional<String> entryRow(LedgerEntry entry, List<NumberedFile> list) {
    Set<NumberedFile> listed = Set.copyOf(list);
    Set<String> live = entry.files().stream().map(NumberedFile::location).collect(toSet());
    List<NumberedFile> changed =
        entry.files().stream().filter(file -> !listed.contains(file)).toList();
    List<String> gone =
        list.stream().map(NumberedFile::location).filter(name -> !live.contains(name)).toList();
    if (changed.size() + gone.size() > Math.max(FEW, 2 * Math.sqrt(list.size()))) {
      return Optional.empty();
    }
    ObjectNode tree = JSON.valueToTree(entry.withFiles(changed));
    gone.forEach(tree.put("listed", list.size()).putArray("unlisted")::add);
    return Optional.of(tree.toString());
  }

  static String listRow(List<NumberedFile> files) {
    try {
      return JSON.writeValueAsString(new FileList(files));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
