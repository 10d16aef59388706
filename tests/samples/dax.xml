<?xml version="1.0"?>
<adag xmlns="http://pegasus.isi.edu/schema/DAX" version="3.6" jobCount="9">
  <file name="in"><pfn url="file:///in"/></file>
  <job id="one" name="split" runtime="6"><uses file="part" link="output" size="100"/></job>
  <child ref="two"><parent ref="one"/></child>
  <job id="two" name="work">
    <argument>-i <file name="part"/></argument>
    <profile namespace="pegasus" key="runtime">14</profile>
    <uses name="part" link="input" size="-4"/>
  </job>
  <job id="three" name="work" runtime="-2"/>
</adag>
