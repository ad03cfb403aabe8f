"""Column names that are known as they stand. Others are told by their words, in `column_words`."""

# Best first, spelled as `squashed` leaves them.
_NAMES = {
    "user": """userid customerid clientid memberid householdid householdkey shopperid buyerid customernumber
        customerno customercode customerkey custid membernumber loyaltyid loyaltycard cardnumber accountid
        customeremail email emailbilling billingemail emailaddress buyeremail user customer client household
        kundennummer kundennr kunde customeruserid customername""",
    "basket": """basketid orderid transactionid invoiceno invoiceid invoicenumber receiptid incrementid ordernumber
        orderno orderreference ordername receiptnumber receiptno transactionnumber transactionno billno cartid
        saleid purchaseid basket order invoice transaction receipt bestellnummer rechnungsnummer""",
    "timestamp": """timestamp orderdatetime ordertimestamp transactiontimestamp transactiondatetime datetime
        orderdate invoicedate transactiondate transactiondt purchasedate saledate orderedat purchasedat placedat
        createdat datecreated createddate date bestelldatum datum eventtime ordertime transactiontime time ts day""",
    "time": "time ordertime transactiontime timeofday uhrzeit",
    "zone": "timezone",
    "item": """sku lineitemsku variantsku productsku itemsku productid stockcode productcode itemid itemcode
        articleid articlenumber productnumber itemnumber itemno variantid barcode ean upc gtin asin
        artikelnummer artikelnr""",
    "name": """productname itemname lineitemname producttitle itemtitle item product article artikel
        itemdescription productdescription description bezeichnung""",
    "variant": """variant variation variations variantname varianttitle variationname itemvariant itemsvariant
        lineitemvariant""",
    "line_type": "itemizationtype linetype lineitemtype orderitemtype itemtype",
    "category": """category productcategory itemcategory categoryname categories productsubclass aisle aisleid
        producttype categoryid department kategorie""",
    "quantity": """quantityrefund quantity qty lineitemquantity qtyordered quantityordered orderquantity orderqty
        itemquantity productquantity quantitypurchased quantitysold units menge anzahl""",
    # An amount before discounts goes first, and a total, which may be the whole order's, last.
    "money": """grosssales grossamount linetotal lineitemtotal lineamount orderlinetotal rowtotal itemtotal amount
        netsales netamount salesvalue salesamount sales revenue betrag gesamtpreis umsatz totalprice totalamount
        total""",
    "price": "unitprice lineitemprice itemprice productprice itemcost salesprice price einzelpreis preis",
    "line_total": """netsales netamount linetotal lineitemtotal lineamount orderlinetotal rowtotal itemtotal salesvalue
        salesamount grosssales spend""",
    "location": """location locationid storeid store storecode storenumber storename locationname branch branchid
        outlet filiale saleschannelid saleschannel""",
    "currency": "currency currencycode ordercurrency",
    "cancelled_quantity": """qtycanceled qtycancelled quantitycanceled quantitycancelled canceledqty cancelledqty
        canceledquantity cancelledquantity""",
    "refunded_quantity": "qtyrefunded quantityrefunded refundedqty refundedquantity refundqty refundquantity",
    "returned_quantity": "qtyreturned quantityreturned returnedqty returnedquantity returnqty returnquantity",
    "gap": "dayssincepriororder",
    "sequence": "ordernumber",
    "weekday": "orderdow",
    "hour": "orderhourofday",
}
# Every column of these roles counts.
_STATUS_NAMES = {
    "status": """financialstatus orderstatus paymentstatus orderstate paymentstate transactionstatus bestellstatus
        zahlungsstatus""",
    "cancelled_at": "cancelledat canceledat cancellationdate",
    "line_status": """linestatus itemstatus lineitemstatus orderitemstatus status state fulfillmentstatus
        fulfilmentstatus""",
    "cancelled_flag": """cancelled canceled iscancelled iscanceled refunded isrefunded returned isreturn isreturned
        voided isvoided refundstatus returnstatus""",
    "event": "eventtype transactiontype type",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
STATUS_NAMES = {role: names.split() for role, names in _STATUS_NAMES.items()}
CONTACT_NAMES = {"email": [name for name in NAMES["user"] if "email" in name], "customer_name": ["customername"]}
CATALOGUE_NAMES = {
    "item": [*NAMES["item"], "id"],
    "name": ["name", "title", *NAMES["name"]],
    "category": NAMES["category"],
    "recommendable": ["recommendable", "isrecommendable"],
    "price": ["price", "currentprice", "unitprice", "variantprice", "sellingprice", "retailprice", "regularprice"],
    "group": ["group", "groupid", "itemgroupid", "parentsku", "parentid", "handle"],
    "url": ["url", "link", "producturl", "productlink", "permalink"],
    "image": ["image", "imageurl", "imagelink", "imagesrc"],
    "brand": ["brand", "brandname", "vendor", "manufacturer"],
    "attributes": ["attributes"],
    "replaced_by": ["replacedby"],
    "boost": ["boost"],
    "unavailable_at": ["unavailableat"],
    "location": ["location", "locationid", "storeid", "warehouse"],
}
