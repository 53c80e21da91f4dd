# frozen_string_literal: true

# Keeps each object for long enough to grow old. Usage: ruby service.rb healthy|objects
module Registry
  KNOWN = {}.compare_by_identity

  def self.remember
    KNOWN[Object.new] = Array.new(30) { Object.new }
  end
end

recent = Array.new(2000)
0.step do |turn|
  recent[turn % recent.size] = Array.new(10) { 'x' * 100 }
  next if turn < recent.size # so that it is full from the start, on a busy machine too

  Registry.remember if ARGV[0] == 'objects'
  exit 1 if Thread.list.size > 1
  sleep 0.002
end
