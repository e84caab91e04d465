x-cable: &cable {Rate: "400 Gb/s", Delay: 1µs}
Topology：
	Kind：SingleSwitch
	hosts: ４ ＃ 主机
	link: {<<: *cable, delay: 2us}
jobs：｛梯度：｛kind：AllReduce，size：“8MiB”｝｝
title: |
  问题：'一'，二
sweep:
　transport.qps，stop：【［1，1s］、[2,5s]】
expect:
- Metric: Time_US
  'max': !!str 1,5
