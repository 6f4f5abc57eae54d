<?xml version="1.0"?>
<brain version="1" timing="immediate" seed="0">
  <layer name="in" role="input" size="2" />
  <layer name="hidden1" role="hidden" size="3" activation="elliot" bias="true" />
  <layer name="out" role="output" size="1" activation="linear" bias="true" />
  <connect from="in" to="hidden1" delay="false">
      0.8588504  0.33548614 0.027278675
    -0.56390524    -0.47072  -1.1243808
  </connect>
  <connect from="hidden1" to="out" delay="false">
     -0.8495197
     -0.9669448
    -0.64946544
  </connect>
  <model>
    <description>
      {
        "encoder": {
          "kind": "plain",
          "names": ["a", "b"],
          "centres": [1.0, 2.0],
          "scales": [0.5, 4.0],
          "targets": [
            {
              "name": "c",
              "labels": [],
              "centre": 10.0,
              "scale": 3.0
            }
          ]
        }
      }
    </description>
  </model>
</brain>
