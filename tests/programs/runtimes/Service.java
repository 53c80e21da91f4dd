import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/** Keeps each object for long enough to grow old. Usage: java Service healthy|objects|classes|buffers|unclosed */
public final class Service {
  static final List<Object> KEPT = new ArrayList<>();
  static final byte[][] recent = new byte[20000][];

  public static final class Plugin {}

  static final class Loader extends ClassLoader {
    Object load(byte[] code) throws ReflectiveOperationException {
      return defineClass("Service$Plugin", code, 0, code.length).getConstructor().newInstance();
    }
  }

  static void keepBuffer() {
    KEPT.add(ByteBuffer.allocateDirect(8000));
  }

  public static void main(String[] words) throws Exception {
    final byte[] code = Service.class.getResourceAsStream("Service$Plugin.class").readAllBytes();
    final int garbage = words[0].matches("unclosed|classes") ? 0 : 200;
    for (int turn = 0; ; Thread.sleep(5)) {
      for (int count = 0; count < garbage; ++count) recent[turn++ % recent.length] = new byte[500];
      if (words[0].equals("objects")) KEPT.add(new byte[4000]);
      if (words[0].equals("classes")) KEPT.add(new Loader().load(code));
      if (words[0].equals("buffers")) keepBuffer();
      if (words[0].equals("unclosed") && ++turn % 8 == 0) new Deflater().finish();
    }
  }
}
