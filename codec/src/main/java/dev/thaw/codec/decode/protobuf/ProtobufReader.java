package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.CodedInputStream;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.PayloadReader;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads the records of one Protobuf schema, each as the message that its framing names. */
public final class ProtobufReader implements PayloadReader {
  private final MessageFinder messages;

  /** Throws if the text is no schema, or uses a type that no file declares. */
  public ProtobufReader(WriterSchema schema) {
    messages = new MessageFinder(schema);
  }

  /** Whether the bytes are one or more whole fields, of any schema. */
  public static boolean isMessage(ByteBuffer bytes) {
    try {
      CodedInputStream in = CodedInputStream.newInstance(bytes);
      in.skipMessage();
      in.checkLastTagWas(0);
      return bytes.hasRemaining();
    } catch (IOException e) {
      return false;
    }
  }

  /** That of records which name no message. Throws {@link BadRecordException} if they must. */
  public ValueShape shape() {
    return messages.unnamed().shape();
  }

  /** Reads Confluent's message indexes, and then the message. */
  @Override
  public DecodedValue read(ByteBuffer bytes) {
    try {
      return messages.afterId(bytes).read(bytes);
    } catch (IOException e) {
      throw notValid();
    }
  }

  @Override
  public DecodedValue read(FramedBody frame) {
    try {
      RootMessage message = messages.find(frame);
      ByteBuffer body = frame.body();
      // Without this, any text that happens to parse would be a row of zeros.
      if (frame.style() == FramedBody.Style.BARE
          && body.hasRemaining()
          && !message.knowsAFieldOf(body)) {
        throw new BadRecordException("it has no field of the message " + message.name);
      }
      return message.read(body);
    } catch (IOException e) {
      throw notValid();
    }
  }

  private static BadRecordException notValid() {
    return new BadRecordException("not valid Protobuf");
  }
}
