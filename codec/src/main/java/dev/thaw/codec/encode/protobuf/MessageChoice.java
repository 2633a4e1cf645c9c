package dev.thaw.codec.encode.protobuf;

import dev.thaw.codec.decode.protobuf.MessageNames;
import dev.thaw.codec.decode.protobuf.ProtoFile;
import dev.thaw.codec.decode.protobuf.ProtoFile.Message;
import dev.thaw.codec.encode.binding.MismatchException;
import dev.thaw.codec.encode.binding.SourceColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The message of a schema that records are written as.
 *
 * @param indexes its position in the file, and then in each message that it is nested in
 */
record MessageChoice(Message message, List<Integer> indexes) {
  private static final int MAX_LISTED = 10;

  /** Chooses the first message if there is no name. */
  static MessageChoice of(ProtoFile file, Optional<String> name, SourceColumn source) {
    List<MessageChoice> all = new ArrayList<>();
    collect(file.messages(), List.of(), all);
    if (all.isEmpty()) {
      throw MismatchException.ofSchema("the schema has no message for " + source);
    } else if (name.isEmpty()) {
      return all.get(0);
    }
    List<MessageChoice> found =
        new MessageNames<>(file.packageName(), all, choice -> choice.message().fullName())
            .matching(name.get());
    if (found.size() == 1) {
      return found.get(0);
    }
    List<String> names =
        (found.isEmpty() ? all : found)
            .stream().limit(MAX_LISTED).map(choice -> choice.message().fullName()).toList();
    throw new MismatchException(
        "the schema has %s message %s for %s. It has %s"
            .formatted(
                found.isEmpty() ? "no" : "more than one",
                name.get(),
                source,
                String.join(", ", names)),
        "message");
  }

  /** Returns a count and the indexes in zigzag, or a single zero for the first message. */
  byte[] prefix() {
    List<Integer> written = indexes.equals(List.of(0)) ? List.of() : indexes;
    return WireValue.bytesOf(
        out -> {
          out.writeSInt32NoTag(written.size());
          for (int index : written) {
            out.writeSInt32NoTag(index);
          }
        });
  }

  private static void collect(
      List<Message> messages, List<Integer> outer, List<MessageChoice> all) {
    for (int i = 0; i < messages.size(); i++) {
      List<Integer> indexes = new ArrayList<>(outer);
      indexes.add(i);
      all.add(new MessageChoice(messages.get(i), indexes));
      collect(messages.get(i).nested(), indexes, all);
    }
  }
}
