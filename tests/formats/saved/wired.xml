<?xml version="1.0"?>
<brain version="1" timing="immediate" seed="3">
  <notes>
    Loops, mixed activations and cases.
  </notes>
  <stack name="stack0">
    <layer name="layer0" role="output" size="4" activation="softmax" bias="true">
      <biases>
         -0.1412505  0.05485739  0.28183812 -0.22298346
      </biases>
    </layer>
  </stack>
  <stack name="stack1">
    <layer name="layer1" role="output" size="7" activation="sine" bias="true" frozen="true">
      <biases>
            0.14587875 -0.00072585046      0.6402727     -0.2590822     0.41246772    -0.25154784    -0.37825334
      </biases>
    </layer>
  </stack>
  <stack name="stack0">
    <layer name="layer2" role="hidden" size="5" activation="sigmoid" bias="true">
      <biases>
        -0.29612675 -0.47505733 0.058540143  0.41250432  0.05372942
      </biases>
    </layer>
  </stack>
  <stack name="stack1">
    <layer name="layer3" role="input" size="3" />
  </stack>
  <stack name="stack0">
    <layer name="layer4" role="hidden" size="3" bias="true">
      <neuron activation="gaussian" bias="0.24972218" />
      <neuron activation="linear" bias="0.66486067" />
      <neuron activation="softsign" bias="0.09601534" />
    </layer>
  </stack>
  <stack name="stack1">
    <layer name="layer5" role="hidden" size="10" activation="tanh" bias="true">
      <biases>
          0.09005721 -0.098027766   -0.6312891     0.315892   -0.6905863   0.24908288 -0.017725918    0.4627102
        -0.015107209  -0.31728467
      </biases>
    </layer>
  </stack>
  <stack name="stack0">
    <layer name="layer6" role="input" size="3" />
  </stack>
  <layer name="taught" role="hidden" activation="tanh" bias="true" threshold="0.25">
    <neuron name="yes" bias="0" />
    <neuron name="no" bias="0" />
    <case values="1 1 1" wanted="1 -1" />
  </layer>
  <dendrite from="stack1/layer1[3]" to="stack0/layer4[0]" weight="0.13115612" delay="false" />
  <dendrite from="stack1/layer1[0]" to="stack0/layer4[0]" weight="-0.23075904" delay="false" />
  <dendrite from="stack1/layer1[0]" to="stack0/layer4[1]" weight="-0.06039733" delay="false" />
  <dendrite from="stack1/layer1[4]" to="stack0/layer4[0]" weight="0.028577887" delay="false" />
  <dendrite from="stack1/layer1[4]" to="stack0/layer4[2]" weight="-0.065812714" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[4]" weight="-0.08751748" delay="false" />
  <dendrite from="stack0/layer6[1]" to="stack1/layer5[1]" weight="-0.34497485" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer5[8]" weight="-0.06364872" delay="false" />
  <dendrite from="stack0/layer6[1]" to="stack1/layer5[5]" weight="-0.8433483" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer5[6]" weight="-0.07493293" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[7]" weight="-0.4912152" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[2]" weight="0.4360987" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer5[0]" weight="0.5199761" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[0]" weight="-0.7923599" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[3]" weight="0.04597477" delay="false" />
  <dendrite from="stack0/layer6[1]" to="stack1/layer5[0]" weight="-0.06253747" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[6]" weight="-0.4066904" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer5[5]" weight="0.22464536" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer5[4]" weight="-0.19667028" delay="false" />
  <dendrite from="stack0/layer6[1]" to="stack1/layer5[6]" weight="-0.6950419" delay="false" />
  <dendrite from="stack0/layer6[1]" to="stack1/layer5[3]" weight="-0.1186669" delay="false" />
  <dendrite from="stack0/layer0[2]" to="stack0/layer0[3]" weight="-0.047311176" delay="true" />
  <dendrite from="stack0/layer0[3]" to="stack0/layer0[0]" weight="0.030570392" delay="true" />
  <dendrite from="stack0/layer0[0]" to="stack0/layer0[3]" weight="-0.4804981" delay="true" />
  <dendrite from="stack0/layer0[1]" to="stack0/layer0[2]" weight="0.23428313" delay="true" />
  <dendrite from="stack0/layer0[3]" to="stack0/layer0[2]" weight="0.28218496" delay="true" />
  <dendrite from="stack0/layer0[0]" to="stack0/layer0[2]" weight="-0.4703206" delay="true" />
  <connect from="stack1/layer3" to="stack0/layer0" delay="false">
     -0.25154278 -0.044133186  -0.21436371    0.6854946
      0.09534846  -0.41623047  -0.32670715 -0.011001364
       0.9303106  -0.08330412   0.03903212   0.19361848
  </connect>
  <connect from="stack1/layer3" to="stack0/layer4" delay="false">
    -0.028058358    0.9002648  -0.20060466
      0.28567383   0.05217461     0.260485
      -0.4826649    0.6952463 -0.060608923
  </connect>
  <connect from="stack1/layer1" to="stack0/layer0" delay="false">
     0.025659025   -0.3859343   -0.3038703   0.23768082
          0.3826   0.28930342   0.49556115   0.29779288
     0.023369418   0.32264656    0.2254518  -0.02824596
      0.30242836    0.5022743   0.10578352  -0.15446754
      0.27547848    0.7483113  -0.09621561 -0.024933038
      -0.0665583    0.4841085    -0.722896   0.14675635
      0.46490443  -0.31339318   0.60757923   0.20215301
  </connect>
  <dendrite from="stack1/layer3[2]" to="stack1/layer1[6]" weight="-0.2256137" delay="false" />
  <dendrite from="stack1/layer3[0]" to="stack1/layer1[6]" weight="0.07565656" delay="false" />
  <dendrite from="stack1/layer3[1]" to="stack1/layer1[0]" weight="-0.60779613" delay="false" />
  <dendrite from="stack1/layer3[1]" to="stack1/layer1[6]" weight="-0.2202286" delay="false" />
  <dendrite from="stack1/layer3[1]" to="stack1/layer1[3]" weight="0.73674786" delay="false" />
  <dendrite from="stack1/layer5[8]" to="stack0/layer4[0]" weight="-0.34551674" delay="false" />
  <dendrite from="stack1/layer5[2]" to="stack0/layer4[1]" weight="0.72584337" delay="false" />
  <dendrite from="stack1/layer5[5]" to="stack0/layer4[2]" weight="-0.044623774" delay="false" />
  <dendrite from="stack1/layer5[6]" to="stack0/layer4[2]" weight="0.38587436" delay="false" />
  <dendrite from="stack1/layer5[9]" to="stack0/layer4[2]" weight="0.029550657" delay="false" />
  <connect from="stack0/layer6" to="stack0/layer2" delay="false">
    -0.88458467 -0.23010156 0.075941436 -0.46037987 -0.52696586
     0.15848163 -0.26079455  -0.6783309 -0.27364606  0.35629195
    -0.17749456  0.37284586   0.6109091  0.01300616 -0.43987244
  </connect>
  <connect from="stack0/layer0" to="stack0/layer2" delay="false">
      -0.5180726  -0.01161138   0.35242227   0.10760613   0.23090708
     -0.18934259  0.121209614   -0.1885235  -0.13024396    -0.528891
      -0.6408895  -0.19165099  -0.44303975  -0.38349828    0.2564265
    -0.054840304    1.1666849   0.37053683  -0.25327504    0.2992027
  </connect>
  <connect from="stack0/layer4" to="stack0/layer0" delay="false">
     0.13115558 -0.28611416  0.42904595  -0.2981448
     -1.2113539  0.30562845 -0.23490663   0.5824129
    -0.27186966 -0.46053535   0.6073996 -0.41820553
  </connect>
  <dendrite from="stack0/layer4[1]" to="stack0/layer2[1]" weight="0.08254944" delay="false" />
  <dendrite from="stack0/layer4[0]" to="stack0/layer2[1]" weight="0.58090234" delay="false" />
  <dendrite from="stack0/layer4[2]" to="stack0/layer2[1]" weight="0.046841785" delay="false" />
  <dendrite from="stack0/layer4[0]" to="stack0/layer2[0]" weight="-0.04424047" delay="false" />
  <dendrite from="stack0/layer4[1]" to="stack0/layer2[4]" weight="0.028969828" delay="false" />
  <dendrite from="stack0/layer4[2]" to="stack0/layer2[2]" weight="0.33562145" delay="false" />
  <dendrite from="stack0/layer4[1]" to="stack0/layer2[2]" weight="-0.32272485" delay="false" />
  <dendrite from="stack0/layer4[2]" to="stack0/layer2[4]" weight="0.23225687" delay="false" />
  <connect from="stack1/layer5" to="stack1/layer1" delay="false">
      0.23682535   0.93908095  -0.14061156  -0.35993272   0.28827506  -0.15286446   0.12164769
      0.05902538     0.461527  -0.25688773  -0.04287847   -1.0148498  -0.36200806   0.60857606
     -0.26660123  -0.28658515  -0.48116323   0.22593606   0.07719321  -0.48074332   0.26098043
      0.09804015   0.30761167   -0.2625936    0.7012042   0.15794611  -0.04075596  -0.20153159
      -0.0919293   0.33752164  -0.10158802   0.42526075   0.23825496    0.5326022   0.31964263
    -0.031177556  -0.75774074   0.11342934    0.3216278  0.059166934   0.22856914  -0.18264869
     -0.15819152  -0.37096238   0.53876066  0.069354996  -0.20299259  -0.52674484  -0.05532347
       0.5710494    0.1907646   -0.2958095    0.5777972    0.5654046   0.39830872   0.32152766
       0.4562585    0.2232995    0.3039963  -0.30600822    0.5938228   0.09847334    0.8156872
      -0.8108994   0.27617025    0.3985836  -0.14316979     0.186974     0.293335   0.22495359
  </connect>
  <connect from="stack0/layer0" to="stack1/layer5" delay="true">
      -0.20388545   -0.04477565    0.41962287    0.52292293   0.051589556   0.018822094    0.06819995     0.4270623    -0.4096137     -0.519638
      0.061671752   -0.43061677   -0.22283967   0.046509434    0.20499694   -0.44081524    0.30864793    -0.6974939     0.2301635   -0.61910415
       -0.4980197     0.2688817   -0.15053993   -0.30623424   -0.16591735    0.17403573  -0.033611473 0.00023704395    0.43390596   -0.27457005
      -0.17684944   -0.19697209    0.47957528    0.40856016     0.5268312   -0.02548148   -0.07472083     0.3531074   -0.14576358     0.3442633
  </connect>
  <dendrite from="stack0/layer6[2]" to="stack1/layer1[3]" weight="0.2837141" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer1[5]" weight="-0.28532347" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer1[4]" weight="-0.027278233" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer1[0]" weight="-0.053701244" delay="false" />
  <dendrite from="stack0/layer6[0]" to="stack1/layer1[3]" weight="0.6873386" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer1[0]" weight="1.0411289" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer1[6]" weight="-0.033980172" delay="false" />
  <dendrite from="stack0/layer6[1]" to="stack1/layer1[3]" weight="-0.00037255348" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer1[1]" weight="-0.9066298" delay="false" />
  <dendrite from="stack0/layer6[2]" to="stack1/layer1[2]" weight="0.07861535" delay="false" />
  <dendrite from="stack0/layer2[1]" to="stack0/layer4[0]" weight="0.009192733" delay="true" />
  <dendrite from="stack0/layer2[4]" to="stack0/layer4[1]" weight="-0.4171402" delay="true" />
  <dendrite from="stack0/layer2[0]" to="stack0/layer4[2]" weight="0.30224285" delay="true" />
  <dendrite from="stack0/layer2[0]" to="stack0/layer4[0]" weight="-0.61429363" delay="true" />
  <connect from="stack1/layer3" to="taught" delay="false">
     0.16483295    0.413018
    -0.79120207  0.23877633
    -0.11516476   0.8624903
  </connect>
</brain>
