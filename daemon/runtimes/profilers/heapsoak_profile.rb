# frozen_string_literal: true

# Writes a Ruby process's live bytes by line, and what holds them, for `heapsoak explain`. RUBYOPT requires it.
if ENV['HEAPSOAK_PROFILE_FOLDER'] && RUBY_ENGINE == 'ruby' && (RUBY_VERSION.split('.').map(&:to_i) <=> [2, 7]) >= 0
  require 'objspace'

  module HeapsoakProfile
    FOLDER = ENV['HEAPSOAK_PROFILE_FOLDER']
    INTERVAL = Float(ENV['HEAPSOAK_PROFILE_EVERY'])
    PACKAGE = %r{/(?:gems|vendor_ruby)/(?:[\d.]+/gems/)?([^/]+)/|/lib/(ruby)/|\A<(internal)}.freeze
    ANY_ELEMENT = '[…]'
    MOST_STEPS = 12
    # A program's own classes may redefine any of these.
    VARIABLES = Kernel.instance_method(:instance_variables)
    VARIABLE = Kernel.instance_method(:instance_variable_get)
    NAME = Module.instance_method(:name)

    # One walk over the heap, in which each object belongs to the shortest path from a name.
    class Walk
      Path = Struct.new(:from, :step, :depth, :bytes, :objects, :further)

      def initialize
        @top = Path.new(nil, nil, 0, 0, 0, {})
        @seen = {}.compare_by_identity
        @seen[self] = @seen[Thread.current] = true
        @waiting = []
      end

      def lines
        own, others = modules.partition { |each| own?(each) }
        main = TOPLEVEL_BINDING
        main.local_variables.each { |name| reach(main.local_variable_get(name), @top, name.to_s) }
        each_variable(main.receiver) { |name, value| reach(value, @top, name.to_s) }
        add_globals
        [own, others].each do |stage|
          stage.each { |each| add_module(each) }
          spread
        end
        Thread.list.each { |each| reach(each, @top, 'Thread.list[…]') }
        spread
        bytes_beyond(@top)
        [].tap { |all| add_lines(@top, '', all) }
      end

      private

      def modules
        ObjectSpace.each_object(Module).select { |each| NAME.bind_call(each)&.match?(/\A(?!Heapsoak)[A-Z][\w:]*\z/) }
                   .sort_by { |each| NAME.bind_call(each) }
      end

      def own?(space)
        file, = Object.const_source_location(NAME.bind_call(space))
        space.equal?(Object) || (file && !PACKAGE.match?(file))
      rescue NameError
        false
      end

      # Ruby warns when some of its own are read.
      def add_globals
        global_variables.grep(/\A\$[a-z]\w+\z/).each { |name| reach(TOPLEVEL_BINDING.eval(name.to_s), @top, name.to_s) }
      end

      def add_module(space)
        prefix = space.equal?(Object) ? '' : "#{NAME.bind_call(space)}::"
        space.constants(false).each do |name|
          reach(space.const_get(name, false), @top, "#{prefix}#{name}") unless space.autoload?(name)
        end
        space.class_variables(false).each { |name| reach(space.class_variable_get(name), @top, "#{prefix}#{name}") }
        each_variable(space) { |name, value| reach(value, @top, "#{prefix}#{name}") }
      rescue StandardError, ScriptError
        nil
      end

      def each_variable(object)
        VARIABLES.bind_call(object).each { |name| yield name, VARIABLE.bind_call(object, name) }
      end

      def reach(object, from, step)
        return if Module === object || @seen.key?(object) || (bytes = ObjectSpace.memsize_of(object)).zero?

        @seen[object] = true
        stays = from.depth == MOST_STEPS || (step == from.step && step != ANY_ELEMENT)
        path = stays ? from : (from.further[step] ||= Path.new(from, step, from.depth + 1, 0, 0, {}))
        path.bytes += bytes
        path.objects += 1
        @waiting << object << path
      end

      def spread
        until @waiting.empty?
          object = @waiting.shift
          path = @waiting.shift
          next if String === object

          each_variable(object) { |name, value| reach(value, path, ".#{name}") }
          referents(object).each { |each| reach(each, path, ANY_ELEMENT) }
        end
      end

      # A block's variables lie in an object of the interpreter's own.
      def referents(object)
        wrapper = ObjectSpace::InternalObjectWrapper
        inner, plain = (ObjectSpace.reachable_objects_from(object) || []).partition { |each| wrapper === each }
        return plain unless Proc === object

        plain + inner.flat_map { |each| ObjectSpace.reachable_objects_from(each) }.grep_v(wrapper)
      end

      def bytes_beyond(path)
        path.bytes += path.further.each_value.sum { |each| bytes_beyond(each) }
      end

      def add_lines(path, before, all)
        path.further.each_value do |each|
          next if each.bytes < 4096

          steps = "#{before}\t#{each.step.sub(/@\w+\z/) { |name| written?(name[1..]) ? name : '@…' }}"
          all << "#{each.bytes}\t#{each.objects}#{steps}\n"
          add_lines(each, steps, all)
        end
      end

      # Any other name of a variable was made as the program ran, and is the user's data.
      def written?(name)
        @code ||= [$PROGRAM_NAME, *$LOADED_FEATURES.grep(/\.rb\z/), *Thread.main.backtrace_locations&.map(&:path)]
                  .uniq.filter_map { |file| File.binread(file) if File.file?(file) }
        @code.any? { |text| text.include?(name.b) }
      end
    end

    # The program must not find this thread, and then wait for it or warn of it.
    module HiddenThread
      def list
        super - [HeapsoakProfile.thread]
      end
    end

    module AfterFork
      def _fork
        super.tap { |child| HeapsoakProfile.start if child.zero? }
      end
    end

    class << self
      attr_reader :thread

      def start
        return if @is_off

        @thread = Thread.new do
          Thread.current.report_on_exception = false
          write_while_others_run
          Thread.stop
        rescue StandardError
          nil
        end
      end

      # Ruby crashes if it traces allocations beside a Ractor.
      def give_up
        @is_off = true
        @thread&.kill&.join unless Thread.current == @thread
        ObjectSpace.trace_object_allocations_stop
        File.write(File.join(FOLDER, 'refused'), '')
      rescue SystemCallError
        nil
      end

      private

      # Ruby raises on a deadlock only once this thread waits for ever too.
      def others_wake_within?(seconds)
        due = now + seconds
        while now < due
          sleep [due - now, 0.5].min.clamp(0..)
          return false if Thread.list.all? { |each| each.inspect.include?('sleep_forever') }
        end
        true
      end

      def now
        Process.clock_gettime(Process::CLOCK_MONOTONIC)
      end

      def write_while_others_run
        born = now
        next_walk = born + 9 * INTERVAL
        took = 0
        while others_wake_within?([INTERVAL, 3 * took].max)
          start = now
          write('', lines_of_profile)
          took = now - start
          next if now < next_walk

          write('.holders', ["#{now}\n", *Walk.new.lines])
          next_walk = now + (now - born) / 2
        end
      end

      def write(extension, lines)
        file = File.join(FOLDER, "#{Process.pid}#{extension}")
        File.binwrite("#{file}.new", lines.map(&:b).join)
        File.rename("#{file}.new", file)
      end

      def lines_of_profile
        GC.start
        sizes = Hash.new { |all, file| all[file] = Hash.new(0) }
        ObjectSpace.each_object do |object|
          file = ObjectSpace.allocation_sourcefile(object)
          next if file.nil? || file == __FILE__

          sizes[file][ObjectSpace.allocation_sourceline(object)] += ObjectSpace.memsize_of(object)
        end
        sizes.flat_map do |file, by_line|
          place = [*PACKAGE.match(file)&.captures&.compact, File.basename(file)].join('/').gsub(/\s/, ' ')
          by_line.map { |line, bytes| "#{bytes}\t#{place}:#{line}\n" }
        end
      end
    end
  end

  Thread.singleton_class.prepend(HeapsoakProfile::HiddenThread)
  Process.singleton_class.prepend(HeapsoakProfile::AfterFork) if Process.respond_to?(:_fork)
  if defined?(Ractor)
    TracePoint.new(:call) do |trace|
      trace.disable
      HeapsoakProfile.give_up
    end.enable(target: Ractor.method(:new), target_thread: nil)
  end
  ObjectSpace.trace_object_allocations_start
  HeapsoakProfile.start
end
