AllCops:
  NewCops: disable
  SuggestExtensions: false
  TargetRubyVersion: 2.7
Layout/LineLength:
  Max: 120
Metrics:
  Enabled: false
# A profiler cannot trust an object's own methods.
Style/CaseEquality:
  Enabled: false
Style/Documentation:
  Enabled: false
# The programs leak into constants on purpose.
Style/MutableConstant:
  Enabled: false
