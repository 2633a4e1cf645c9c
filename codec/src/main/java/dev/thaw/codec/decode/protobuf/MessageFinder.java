package dev.thaw.codec.decode.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.protobuf.CodedInputStream;
import dev.thaw.codec.decode.protobuf.ProtoFile.Message;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds which of a file's messages a record is. Each registry's serializers name the message in
 * their own way. If neither the record nor the config names one and the file has several
 * candidates, the record is bad, because the bytes of one message often parse as another.
 */
final class MessageFinder {
  /** The tag of a string in field 1. */
  private static final byte NAME_TAG = 0x0A;

  /** A lower byte would be the tag of field 0, so no message starts with one. */
  private static final int LOWEST_TAG = 8;

  private final List<Message> top;
  private final Optional<String> configured;
  private final MessageNames<Message> names;

  /** The top-level messages that no other message uses. */
  private final List<Message> outermost;

  /** Glue numbers all messages, including map entries, in the order of their full names. */
  private final List<String> sortedNames;

  MessageFinder(ProtoFile file, List<Message> outermost, Optional<String> configured) {
    this.outermost = outermost;
    this.configured = configured;
    top = file.messages();
    List<Message> all = top.stream().flatMap(Message::withNested).toList();
    sortedNames =
        all.stream()
            .flatMap(
                message -> Stream.concat(Stream.of(message.fullName()), mapEntryNames(message)))
            .distinct()
            .sorted()
            .toList();
    names = new MessageNames<>(file.packageName(), all, Message::fullName);
  }

  /** Moves the frame's body to the start of the message. */
  Message find(FramedBody frame) throws IOException {
    ByteBuffer body = frame.body();
    ByteBuffer hint = frame.messageHint();
    return switch (frame.style()) {
      case CONFLUENT_PREFIX -> afterId(body);
      case CONFLUENT_HEADER -> hint.hasRemaining() ? require(takeIndexes(hint)) : unnamed();
      case APICURIO -> ofApicurio(body, hint);
      case GLUE -> takeGlueIndex(body);
      case BARE -> unnamed();
    };
  }

  /** Apicurio 3's prefix looks like Confluent's, but a name follows it. */
  private Message afterId(ByteBuffer body) {
    Message named = takeName(body, null);
    return named != null ? skipIndexes(body, named) : require(takeIndexes(body));
  }

  /** Returns the message that the config names, or else the only outermost one. */
  Message unnamed() {
    Message message = configured.isPresent() ? withName(configured.get()) : only(outermost);
    if (message == null) {
      throw new BadRecordException(
          configured
              .map("the schema has no single message %s"::formatted)
              .orElse("the schema has %d messages, so set `message`".formatted(top.size())));
    }
    return message;
  }

  /** Depending on version and settings, Apicurio writes any mix of header, name and indexes. */
  private Message ofApicurio(ByteBuffer body, ByteBuffer header) {
    Message inHeader = null;
    if (header.hasRemaining()) {
      inHeader = withName(UTF_8.decode(header).toString());
      if (inHeader == null) {
        throw new BadRecordException("its header names no message of the schema");
      }
    }
    Message inBody = takeName(body, inHeader);
    Message named = inBody != null ? inBody : inHeader;
    if (named != null) {
      return skipIndexes(body, named);
    }
    Message indexed = takeIndexes(body);
    if (indexed == null && nameIn(body) != null) {
      throw new BadRecordException("it names no message of the schema");
    }
    return indexed != null ? indexed : unnamed();
  }

  /** Consumes a name only if it is a message's, and matches {@code expected} if that is set. */
  private @Nullable Message takeName(ByteBuffer body, @Nullable Message expected) {
    String name = nameIn(body);
    Message message = name == null ? null : withName(name);
    if (message == null || (expected != null && !expected.equals(message))) {
      return null;
    }
    body.position(body.position() + 1 + body.get(body.position()));
    return message;
  }

  /** Apicurio writes a length, and then a message of that length whose one field is the name. */
  private static @Nullable String nameIn(ByteBuffer body) {
    int at = body.position();
    int length = body.remaining() > 3 && body.get(at + 1) == NAME_TAG ? body.get(at + 2) : 0;
    return length > 0 && body.get(at) == length + 2 && body.remaining() >= 3 + length
        ? new String(body.array(), body.arrayOffset() + at + 3, length, UTF_8)
        : null;
  }

  private Message skipIndexes(ByteBuffer body, Message named) {
    if (body.hasRemaining() && Byte.toUnsignedInt(body.get(body.position())) < LOWEST_TAG) {
      require(takeIndexes(body));
    }
    return named;
  }

  /** Consumes a zigzag count and path only if they name a message. A count of 0 is the first. */
  private @Nullable Message takeIndexes(ByteBuffer bytes) {
    try {
      CodedInputStream in = CodedInputStream.newInstance(bytes);
      int count = in.readSInt32();
      Message message = at(top, count > 0 ? in.readSInt32() : count);
      for (int i = 1; i < count && message != null; i++) {
        message = at(message.nested(), in.readSInt32());
      }
      if (message != null) {
        bytes.position(bytes.position() + in.getTotalBytesRead());
      }
      return message;
    } catch (IOException e) {
      return null;
    }
  }

  private Message takeGlueIndex(ByteBuffer body) throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(body);
    String name = at(sortedNames, in.readUInt32());
    body.position(body.position() + in.getTotalBytesRead());
    return require(name == null ? null : withName(name));
  }

  /** Returns the full names of the messages that protoc makes for the maps of a message. */
  private static Stream<String> mapEntryNames(Message message) {
    return message.fields().stream()
        .filter(field -> field.type().startsWith("map<"))
        .map(field -> message.fullName() + "." + upperCamel(field.name()) + "Entry");
  }

  private static String upperCamel(String name) {
    return Stream.of(name.split("_", -1))
        .filter(word -> !word.isEmpty())
        .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
        .collect(joining());
  }

  private static Message require(@Nullable Message message) {
    if (message == null) {
      throw new BadRecordException("the message indexes name no message of the schema");
    }
    return message;
  }

  private static <T> @Nullable T at(List<T> list, int index) {
    return index >= 0 && index < list.size() ? list.get(index) : null;
  }

  private @Nullable Message withName(String name) {
    return only(names.matching(name));
  }

  private static @Nullable Message only(List<Message> messages) {
    return messages.size() == 1 ? messages.get(0) : null;
  }
}
