package dev.thaw.codec;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.Schema;
import com.squareup.wire.schema.SchemaLoader;
import com.squareup.wire.schema.internal.SchemaEncoder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Links a .proto file with Wire, and has protobuf-java check it, as a deserializer would. */
final class ProtoDescriptors {
  private static final Pattern IMPORT = Pattern.compile("import \"(.+?)\"");

  private ProtoDescriptors() {}

  static FileDescriptor of(String text, Path directory)
      throws IOException, DescriptorValidationException {
    Files.writeString(directory.resolve("main.proto"), text);
    for (Matcher imports = IMPORT.matcher(text); imports.find(); ) {
      Path file = directory.resolve(imports.group(1));
      Files.createDirectories(file.getParent());
      try (InputStream in = ProtoDescriptors.class.getResourceAsStream("/" + imports.group(1))) {
        Files.write(file, in.readAllBytes());
      }
    }
    SchemaLoader loader = new SchemaLoader(directory.getFileSystem());
    loader.initRoots(List.of(Location.get(directory.toString())), List.of());
    return link(loader.loadSchema(), "main.proto");
  }

  private static FileDescriptor link(Schema schema, String name)
      throws IOException, DescriptorValidationException {
    FileDescriptorProto file =
        FileDescriptorProto.parseFrom(
            new SchemaEncoder(schema).encode(schema.protoFile(name)).toByteArray());
    List<FileDescriptor> imports = new ArrayList<>();
    for (String dependency : file.getDependencyList()) {
      imports.add(link(schema, dependency));
    }
    return FileDescriptor.buildFrom(file, imports.toArray(FileDescriptor[]::new));
  }
}
