<?xml version="1.0"?>
<brain version="1" timing="immediate" seed="0">
  <layer name="in" role="input" size="17" />
  <cluster name="ensemble">
    <stack name="net1">
      <layer name="hidden1" role="hidden" size="4" activation="relu" bias="true">
        <biases>
          0.23555629  0.3060476 0.16306177  0.3102291
        </biases>
      </layer>
      <layer name="out" role="hidden" activation="linear" bias="true">
        <neuron name="ant" bias="-0.052832283" />
        <neuron name="bee" bias="-0.08607361" />
        <neuron name="cat" bias="0.1559509" />
      </layer>
      <layer name="out2" role="hidden" size="1" activation="linear" bias="true">
        <biases>
          0.19036376
        </biases>
      </layer>
    </stack>
    <stack name="net2">
      <layer name="hidden1" role="hidden" size="4" activation="relu" bias="true">
        <biases>
            0.22060598   0.23481736 0.0045587462  0.075238846
        </biases>
      </layer>
      <layer name="out" role="hidden" activation="linear" bias="true">
        <neuron name="ant" bias="0.0024275912" />
        <neuron name="bee" bias="-0.19151914" />
        <neuron name="cat" bias="0.18732265" />
      </layer>
      <layer name="out2" role="hidden" size="1" activation="linear" bias="true">
        <biases>
          0.22945203
        </biases>
      </layer>
    </stack>
  </cluster>
  <layer name="out" role="output" activation="softmax" bias="false" frozen="true">
    <neuron name="ant" />
    <neuron name="bee" />
    <neuron name="cat" />
  </layer>
  <layer name="out2" role="output" size="1" activation="linear" bias="false" frozen="true" />
  <connect from="in" to="ensemble/net1/hidden1" delay="false">
       0.4758973  -0.22532889   0.18703014  -0.06850475
      0.53467524 -0.018716857  -0.10067196   0.04968059
     -0.21943879    0.3178846  -0.24308915 -0.028889712
     0.019883089  -0.17894775   0.48830763    0.7639401
     -0.05692387    -0.295906    0.0578705   -0.1275625
      0.26725346  -0.28016803   -0.3266831   0.22384046
    -0.024538096   0.25953487   0.42904904   0.16426755
     -0.26265356  -0.27003783   0.14570646   0.20339768
      0.59997207   -1.0445632    0.8120271    0.8348723
      0.16400349  0.032944497   0.09030212   0.18321733
     -0.21896398   0.05585835  -0.09862312  -0.19570148
     -0.78939384   0.12411866  -0.39070174 -0.046957765
      0.36114645   -0.5596486   -0.2112905    0.1767761
      -1.0343428    1.1533209   0.96967685    -1.012082
      0.06753933    0.5184323 -0.085131854    0.9864614
     -0.99319553    1.0837964   0.14426936   -0.9367087
      -0.4507268   0.50679016   0.83495694    -0.122602
  </connect>
  <connect from="ensemble/net1/hidden1" to="ensemble/net1/out" delay="false">
     0.28868935  0.11744045 -0.50360453
    -0.28243116 -0.36750442   0.5284493
    -0.60119176 -0.27422234  0.16509911
     0.15281051   0.4093717  -0.7432058
  </connect>
  <connect from="ensemble/net1/hidden1" to="ensemble/net1/out2" delay="false">
    -0.33610904
     0.41233468
     0.17884362
    -0.19109973
  </connect>
  <connect from="in" to="ensemble/net2/hidden1" delay="false">
      0.14382143    0.5377469   0.43107376  -0.07847008
     -0.08860944 -0.019918129   -0.2290633   0.40696868
       0.5338264   0.04322421   0.22472146  -0.17942715
      0.08132572   0.43947706    0.3867926    0.5017868
      0.24491265  -0.24687909  -0.42582795  0.051072862
      -0.3841587   0.10531255  -0.18794358   0.12576094
      0.21956284    0.1710127  -0.33025777  0.016524429
      0.12378477   0.12004746   0.04025973  -0.27331808
       0.7020683  -0.14689972    0.5448156    1.0945628
     -0.34026027   0.17493203   -0.3806795    0.3367204
      0.69519013  -0.06503834   0.16970213   0.55560607
      0.64467794  -0.15751904      0.45345  -0.33950016
       0.5389966   0.66686255  -0.18765287  -0.40886042
     -0.22172606   -0.9093294  -0.59954125  -0.20073265
     0.114952825   0.14456119   -0.6259001    -0.341699
       0.5162725  -0.27844226   0.49361825  -0.91987705
      -0.6907821   -0.7849131   0.08840183  -0.25623405
  </connect>
  <connect from="ensemble/net2/hidden1" to="ensemble/net2/out" delay="false">
      -0.240415  0.64083624   -0.321937
     0.22628836 -0.17592894 -0.41876876
    -0.25940257  0.29761893   -0.114713
    -0.20632826  0.28439155 -0.47467732
  </connect>
  <connect from="ensemble/net2/hidden1" to="ensemble/net2/out2" delay="false">
       0.0933574
     -0.37099048
    -0.069832206
      -0.2919354
  </connect>
  <dendrite from="ensemble/net1/out[ant]" to="out[ant]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net1/out[bee]" to="out[bee]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net1/out[cat]" to="out[cat]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net2/out[ant]" to="out[ant]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net2/out[bee]" to="out[bee]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net2/out[cat]" to="out[cat]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net1/out2[0]" to="out2[0]" weight="0.5" delay="false" />
  <dendrite from="ensemble/net2/out2[0]" to="out2[0]" weight="0.5" delay="false" />
  <model>
    <description>
      {
        "encoder": {
          "kind": "table",
          "layout": {
            "columns": [
              {
                "name": "x",
                "kind": "number",
                "role": "input",
                "reason": "",
                "categories": [],
                "has_gaps": true,
                "has_rare": false,
                "day_first": null,
                "label_type": "text",
                "source": "",
                "label": ""
              },
              {
                "name": "y",
                "kind": "number",
                "role": "input",
                "reason": "",
                "categories": [],
                "has_gaps": false,
                "has_rare": false,
                "day_first": null,
                "label_type": "text",
                "source": "",
                "label": ""
              },
              {
                "name": "colour",
                "kind": "category",
                "role": "input",
                "reason": "",
                "categories": ["blue", "red"],
                "has_gaps": false,
                "has_rare": false,
                "day_first": null,
                "label_type": "text",
                "source": "",
                "label": ""
              },
              {
                "name": "label",
                "kind": "category",
                "role": "target",
                "reason": "",
                "categories": ["ant", "bee", "cat"],
                "has_gaps": false,
                "has_rare": false,
                "day_first": null,
                "label_type": "text",
                "source": "",
                "label": ""
              },
              {
                "name": "day",
                "kind": "date",
                "role": "input",
                "reason": "",
                "categories": [],
                "has_gaps": false,
                "has_rare": false,
                "day_first": null,
                "label_type": "text",
                "source": "",
                "label": ""
              },
              {
                "name": "mass",
                "kind": "number",
                "role": "target",
                "reason": "",
                "categories": [],
                "has_gaps": false,
                "has_rare": false,
                "day_first": null,
                "label_type": "text",
                "source": "",
                "label": ""
              }
            ],
            "has_header": true,
            "label_separator": ""
          },
          "features": [
            {
              "op": "category",
              "column": 2,
              "centre": 0.0,
              "scale": 1.0,
              "edges": [],
              "categories": 2
            },
            {
              "op": "number",
              "column": 3,
              "centre": 19783.0,
              "scale": 0.01694915254237288,
              "edges": [-1.01694917678833, -0.33898305892944336, 0.32203391194343567, 1.0],
              "categories": 0
            },
            {
              "op": "cycle",
              "column": 3,
              "centre": 0.0,
              "scale": 0.14285714285714285,
              "edges": [],
              "categories": 0
            },
            {
              "op": "number",
              "column": 0,
              "centre": 0.28814137546189295,
              "scale": 0.17212238000901495,
              "edges": [-0.4238646328449249, -0.06939072161912918, 0.7540189027786255, 1.2026649713516235],
              "categories": 0
            },
            {
              "op": "gap",
              "column": 0,
              "centre": 0.0,
              "scale": 1.0,
              "edges": [],
              "categories": 0
            },
            {
              "op": "number",
              "column": 1,
              "centre": 0.5908550764050143,
              "scale": 0.1658421765775616,
              "edges": [-0.3763984143733978, -0.11030256748199463, 0.25794604420661926, 1.1246298551559448],
              "categories": 0
            }
          ],
          "scalings": [[0.0, 1.0], [17206.715688068198, 297.87997318744084]]
        },
        "summary": {
          "rows": 120,
          "seed": 0,
          "recipe": {
            "layers": [4],
            "activation": "relu",
            "ensemble": 2,
            "epochs": 30,
            "batch_size": 32,
            "learning_rate": 0.005,
            "weight_decay": 0.05,
            "dropout": 0.05,
            "label_smoothing": 0.02,
            "l1": 0.0001,
            "bins": 3,
            "filters": [],
            "warp": 0.0,
            "mirror": false
          },
          "scores": [
            {
              "target": "label",
              "measure": "accuracy",
              "value": 0.825,
              "low": 0.7472413105195714,
              "high": 0.8825955132940744,
              "guess": 0.3333333333333333,
              "rows": 120,
              "how": "cross-validated rows"
            },
            {
              "target": "mass",
              "measure": "rmse",
              "value": 212.10262614273253,
              "low": 192.3018009259421,
              "high": 233.94229175195835,
              "guess": 297.9493375390541,
              "rows": 120,
              "how": "cross-validated rows"
            },
            {
              "target": "label",
              "measure": "accuracy",
              "value": 0.7916666666666666,
              "low": 0.5952915551476452,
              "high": 0.9075531089521192,
              "guess": 0.3333333333333333,
              "rows": 24,
              "how": "latest rows by \"day\""
            },
            {
              "target": "mass",
              "measure": "rmse",
              "value": 259.6063659597005,
              "low": 209.88788128791924,
              "high": 321.102222926108,
              "guess": 292.9490968579507,
              "rows": 24,
              "how": "latest rows by \"day\""
            }
          ],
          "epochs": [2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0, 22.0, 24.0, 26.0, 28.0, 30.0],
          "loss": [1.5651583053447582, 1.533517524048134, 1.4770586457517414, 1.393972736817819, 1.268473407736531, 1.1433064540227253, 1.0392344036587962, 0.9695549312013167, 0.8993032235238287, 0.8594181060239121, 0.8370768391975649, 0.8345591999866344, 0.8117200196893126, 0.8164253325925932, 0.8129151709101818],
          "held_out_loss": [1.6454434625743906, 1.6134862316925163, 1.5281833396021143, 1.4063504405981453, 1.2599702202676466, 1.110615181052021, 0.9859274237459987, 0.8915600465332023, 0.8282185470924652, 0.7869316023266387, 0.7606442365766473, 0.7449930041320273, 0.736846277862382, 0.7337334959762897, 0.7332490163269925],
          "kept_epoch": 30.0,
          "keep": 2
        }
      }
    </description>
    <array name="kept.raw" type="float64" shape="6 4">
      -0.37496856121277766     6.25311653843664                    0                19725
                       nan   0.6629566741904694                    0                19726
      -0.46563627144062947    6.246057049065114                    1                19734
        1.1531373464492698    0.642241588411006                    1                19807
         4.968278436370628   0.7201980434622282                    0                19811
         5.392668264974808   2.1462257173342274                    0                19832
    </array>
    <array name="kept.truth" type="float64" shape="6 2">
                       2 17625.311653843662
                       0 17066.295667419046
                       2 17624.605704906513
                       0   17064.2241588411
                       1 17072.019804346222
                       1 17214.622571733424
    </array>
  </model>
</brain>
