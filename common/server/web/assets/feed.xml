<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ id }}</id>
  <title>{{ title }}</title>
  <subtitle>Milestones, newcomers and overtakes</subtitle>
  <updated>{{ updated }}</updated>
  <author><name>{{ site.title }}</name></author>
  <link href="{{ site.url }}{{ link }}"/>
  <link rel="self" href="{{ site.url }}{{ link }}/feed"/>
{% for entry in entries %}
  <entry>
    <id>{{ id }}:{{ entry.id }}</id>
    <title>{{ entry.title }}</title>
    <updated>{{ entry.at }}</updated>
    <link href="{{ site.url }}{{ entry.link }}"/>
  </entry>
{% endfor %}
</feed>
