package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.form.draft.FormDraft;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.PayloadReader;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/**
 * Reads the records of one Protobuf schema, each as the message that its framing names. {@link
 * ProtoFiles} parses the text, {@link ProtoCompiler} makes a reader for each message, and {@link
 * MessageFinder} picks one. For one thread, because an Any can add to the shape.
 */
public final class ProtobufReader implements PayloadReader {
  private final ProtoCompiler compiler;
  private final MessageFinder messages;

  /** Throws if the text is no schema, or uses a type that no file declares. */
  public ProtobufReader(WriterSchema schema) {
    ProtoFiles files = new ProtoFiles(schema);
    compiler = new ProtoCompiler(files);
    messages = new MessageFinder(files.writerFile(), compiler.compileOutermost(), schema.message());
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

  /** Returns the shape of records that name no message. Throws if the schema needs a name. */
  public ValueShape shape() {
    return compiler.shapeOf(compiler.message(messages.unnamed()));
  }

  @Override
  public DecodedValue read(FramedBody frame) {
    try {
      ProtoFile.Message declared = messages.find(frame);
      ByteBuffer body = frame.body();
      // Without this check, any text that happens to parse would become a row of zeros.
      if (frame.style() == FramedBody.Style.BARE
          && body.hasRemaining()
          && !hasAFieldOf(declared, body)) {
        throw new BadRecordException("it has no field of the message " + declared.fullName());
      }
      ProtoMessage message = compiler.message(declared);
      Object value = message.read(UnsafeByteOperations.unsafeWrap(body), new DecodeBudget());
      return new DecodedValue(compiler.shapeOf(message), value);
    } catch (IOException e) {
      throw new BadRecordException("not valid Protobuf");
    }
  }

  @Override
  public void draftForm(FramedBody frame, FormDraft draft) {
    try {
      new ProtoFormDrafter(draft).write(compiler.message(messages.find(frame)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the full name of the message of a frame like one that it has read. */
  public String messageName(FramedBody frame) {
    try {
      return messages.find(frame.duplicate()).fullName();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean hasAFieldOf(ProtoFile.Message message, ByteBuffer body)
      throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(body);
    for (int tag = in.readTag(); tag != 0; tag = in.skipField(tag) ? in.readTag() : 0) {
      for (ProtoFile.Field field : message.fields()) {
        if (field.number() == WireFormat.getTagFieldNumber(tag)) {
          return true;
        }
      }
    }
    return false;
  }
}
